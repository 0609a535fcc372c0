package job_test

import (
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/job"
)

func TestKnownFailuresAreMarkedOnceEach(t *testing.T) {
	tests := []job.TestResult{
		{Name: "twin", Status: job.TestFailed},
		{Name: "twin", Status: job.TestFailed},
		{Name: "fixed", Status: job.TestFailed},
		{Name: "a.test.js", Status: job.TestBroken},
		{Suite: "a.py", Name: "imports", Status: job.TestBroken},
		{Suite: "b.py", Status: job.TestBroken},
	}
	known := job.KnownFailures{Titles: []string{"twin", "fixed", "a.test.js", "a.py: imports", "b.py"}, Fixed: []string{"fixed"}}
	if got, want := job.Titles(known.Mark(tests), job.TestKnown), []string{"twin", "a.py: imports"}; !slices.Equal(got, want) {
		t.Errorf("marked %q, want %q", got, want)
	}
}
