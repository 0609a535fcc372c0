package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents/call"
)

func TestOnlyTheWorktreesOwnRepositoryIsAdded(t *testing.T) {
	dir := t.TempDir()
	for link, want := range map[string][]string{
		"gitdir: /jobs/sprint/1.git\n": {"--add-dir=/jobs/sprint/1.git"},
		"gitdir: ../1.git\n":           {"--add-dir=" + filepath.Join(filepath.Dir(dir), "1.git")},
		"":                             nil,
	} {
		if err := os.WriteFile(filepath.Join(dir, ".git"), []byte(link), 0o600); err != nil {
			t.Fatal(err)
		}
		got := slices.DeleteFunc(Agent{}.argv(call.Request{Dir: dir}), func(arg string) bool {
			return !strings.HasPrefix(arg, "--add-dir")
		})
		if !slices.Equal(got, want) {
			t.Errorf("with %q in .git: got %q, want %q", link, got, want)
		}
	}
}
