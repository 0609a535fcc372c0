package testreport

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/ceremonies/job"
)

func TestPytestSummary(t *testing.T) {
	const file = "tests/test_a.py"
	want := []job.TestResult{
		{Suite: file, Name: "test_ok", Status: job.TestPassed},
		{Suite: file, Name: "test_p[c::d]", Status: job.TestPassed},
		{Suite: file + "::TestK", Name: "test_m", Status: job.TestPassed},
		{Suite: file, Name: "test_no", Status: job.TestFailed},
		{Suite: file, Name: "test_imp", Status: job.TestBroken},
		{Suite: file, Name: "test_p[a - b]", Status: job.TestFailed},
		{Suite: file + "::TestK", Name: "test_whose_long_name_leaves_no_room_for_a_message", Status: job.TestBroken},
		{Suite: "tests/test_b.py", Status: job.TestBroken},
		{Suite: file, Name: "test_err", Status: job.TestFailed},
	}
	for command, want := range map[string][]job.TestResult{Command("pytest"): want, "make test": nil} {
		got, err := Read(command, "testdata/pytest.log", t.TempDir(), nil, time.Now())
		if diff := cmp.Diff(want, got.Tests); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", command, err, diff)
		}
	}
}

func TestPytestSummaryWithEscapes(t *testing.T) {
	var found collector
	log := "\x1b[2K=== short test summary info ===\n\x1b[32mPASSED\x1b(B\x1b[m a.py::test_a\x1b[K\n"
	err := readLog(&found, strings.NewReader(log), "/project", true)
	if diff := cmp.Diff([]job.TestResult{{Suite: "a.py", Name: "test_a", Status: job.TestPassed}}, found.tests); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

// The lines are those of pytest 9.1.1.
func TestPytestSubtests(t *testing.T) {
	log := write(t, t.TempDir(), "log", `=== short test summary info ===
PASSED s.py::test_ok
PASSED s.py::TestU::test_m
PASSED s.py::TestU::test_u
SUBFAILED[n] (i=1) s.py::test_sub - assert 1 != 1
FAILED s.py::test_sub - contains 1 failed subtest
SUBFAILED[only msg] s.py::TestU::test_m - AssertionError: None
SUBFAILED(<subtest>) s.py::TestU::test_m - AssertionError: None
SUBFAILED(i=1, s='a) b') s.py::TestU::test_u - AssertionError: 1 != 0
`)
	want := []job.TestResult{
		{Suite: "s.py", Name: "test_ok", Status: job.TestPassed},
		{Suite: "s.py", Name: "test_sub", Status: job.TestFailed},
		{Suite: "s.py::TestU", Name: "test_m", Status: job.TestFailed},
		{Suite: "s.py::TestU", Name: "test_u", Status: job.TestFailed},
	}
	got, err := Read(Command("pytest"), log, t.TempDir(), nil, time.Now())
	if diff := cmp.Diff(want, got.Tests); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
