package mergequeue

import (
	"testing"
	"testing/fstest"
)

func TestRepeats(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		message, edited string
		want            bool
	}{
		{"Add it\n", "Add it\n", true},
		{"[P-1] Add it\n", "[P-1] [P-1] Add it\n", true},
		{"Add it (P-1)\n\nWhy.\n", "Add it (P-1) (P-1)\n\nWhy.\n", true},
		{"Add it\n\nRefs: P-1\n", "Add it\n\nRefs: P-1\n\nRefs: P-1\n", true},
		{"Add it\n", "[P-1] Add it\n", false},
		{"Add it\n", "Add it\n\nChange-Id: 7\n", false},
		{"add it\n", "Add it\n", false},
		{"Add it.\n", "Add it\n", false},
	} {
		if got := repeats(c.message, c.edited); got != c.want {
			t.Errorf("repeats(%q, %q) = %v, want %v", c.message, c.edited, got, c.want)
		}
	}
}

func TestNamesHook(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file, content string
		want          bool
	}{
		{".husky/commit-msg", "", true},
		{"scripts/git-hooks/commit-msg.sh", "", true},
		{"package.json", `{"simple-git-hooks": {"commit-msg": "node verify.js"}}`, true},
		{"lefthook.yml", "commit-msg:", true},
		{".pre-commit-config.yaml", "stages: [commit-msg]", true},
		{".husky/pre-commit", "", false},
		{"package.json", "{}", false},
		{"README.md", "We have no commit-msg hook.", false},
	} {
		if got := namesHook(fstest.MapFS{c.file: {Data: []byte(c.content)}}); got != c.want {
			t.Errorf("with %s holding %q: got %v, want %v", c.file, c.content, got, c.want)
		}
	}
}
