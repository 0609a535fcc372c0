package gitops_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestGrep(t *testing.T) {
	repo := gittest.New(t, nil)
	commit := repo.Commit("Add", gittest.Files{"a/b.txt": "one --two.* three\n", "c.bin": "\x00four\xff"})
	gittest.Write(t, repo.Root, gittest.Files{"a/b.txt": "uncommitted"})
	repo.Git("config", "grep.patternType", "extended")
	repo.Git("config", "color.ui", "always")

	present := []string{"--two.*", "--two", ".* thr", "four"}
	absent := []string{"o.e", "ONE", "uncommitted", "b.txt"}
	if got, err := repo.Grep(t.Context(), commit, slices.Concat(absent, present)); !slices.Equal(got, present) || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, present)
	}
	if got, err := repo.Grep(t.Context(), commit, absent); len(got) > 0 || err != nil {
		t.Errorf("absent texts: got %q, %v", got, err)
	}
	if _, err := repo.Grep(t.Context(), "missing", present); err == nil || strings.Contains(err.Error(), "four") {
		t.Errorf("missing commit: got %v", err)
	}
}
