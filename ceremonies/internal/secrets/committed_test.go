package secrets_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestCommitted(t *testing.T) {
	s := seeded(8)
	token, inMessage, old, oldKey, key := s.github(), s.github(), s.github(), s.key(), s.key()
	// Keys of one kind start alike, which must not make a new one pass for old.
	key[1] = oldKey[1]
	set := newSet(t, []string{"DB_PASSWORD=" + password}, nil)

	repo := gittest.New(t, nil)
	base := repo.Commit("Base", gittest.Files{"old.txt": old + "\n" + strings.Join(oldKey, "\n")})
	first := repo.Commit("Add", gittest.Files{
		"app/a.go":   "package a\n\nvar p = `" + password + "`\nvar t = `" + token + "`\n",
		"copy.txt":   strings.Join(oldKey, "\r\n") + "\n" + old,
		"keys/é key": "\n" + strings.Join(key, "\n"),
		"README.md":  "ghp" + "_" + strings.Repeat("x", 36),
	})
	second := repo.Commit("Remove\n\nUse "+inMessage, gittest.Files{"app/a.go": "package a\n", password + ".bin": "\x00" + token})
	all := []secrets.Leak{
		{Name: "DB_PASSWORD", Path: "app/a.go", Line: 3, Commit: first},
		{Name: "GITHUB_TOKEN", Path: "app/a.go", Line: 4, Commit: first},
		{Name: "PRIVATE_KEY", Path: "keys/é key", Line: 2, Commit: first},
		{Name: "GITHUB_TOKEN", Path: "[redacted DB_PASSWORD].bin", Line: 1, Commit: second},
		{Name: "GITHUB_TOKEN", Line: 3, Commit: second},
	}
	inName := secrets.Leak{Name: "DB_PASSWORD", Path: "[redacted DB_PASSWORD].bin", Commit: second}
	for name, tc := range map[string]struct {
		allow []string
		want  []secrets.Leak
	}{
		"nothing allowed": {nil, append(slices.Clone(all), inName)},
		"by file":         {[]string{"app/**"}, append(slices.Clone(all[2:]), inName)},
		"by name":         {[]string{"DB_PASSWORD"}, all[1:]},
		"by value":        {[]string{token}, slices.Concat(all[:1], all[2:3], all[4:], []secrets.Leak{inName})},
		"all files":       {[]string{"**"}, all[4:]},
	} {
		got, err := set.Committed(t.Context(), repo.Repository, base, second, tc.allow)
		if diff := cmp.Diff(tc.want, got); diff != "" || err != nil {
			t.Errorf("%s: error %v, leaks (-want +got):\n%s", name, err, diff)
		}
	}
	if got, err := set.Committed(t.Context(), repo.Repository, second, second, nil); len(got) > 0 || err != nil {
		t.Errorf("no commits: got %v, %v", got, err)
	}
	if _, err := set.Committed(t.Context(), repo.Repository, base, "missing", nil); err == nil {
		t.Error("a missing commit passed as clean")
	}
}

func TestASecretInAnIdentityIsFound(t *testing.T) {
	set := newSet(t, []string{"DB_PASSWORD=" + password}, nil)
	repo := gittest.New(t, nil)
	base := repo.Commit("Base", gittest.Files{"a.txt": "a"})
	for _, args := range [][]string{
		{"commit", "--author", password + " <a@example.com>"},
		{"commit", "--author", "A <" + password + "@example.com>"},
		{"-c", "committer.name=" + password, "commit"},
	} {
		repo.Git("reset", "--hard", string(base))
		repo.Git(append(args, "--allow-empty", "-m", "Work")...)
		commit := gitops.Hash(repo.Git("rev-parse", "HEAD"))
		got, err := set.Committed(t.Context(), repo.Repository, base, commit, nil)
		if diff := cmp.Diff([]secrets.Leak{{Name: "DB_PASSWORD", Commit: commit}}, got); diff != "" || err != nil {
			t.Errorf("git %v: error %v, leaks (-want +got):\n%s", args, err, diff)
		}
	}
}

func TestLeakString(t *testing.T) {
	for want, leak := range map[string]secrets.Leak{
		"JWT at a/b.go:7 in commit 0123456789":                {Name: "JWT", Path: "a/b.go", Line: 7, Commit: "0123456789abcdef"},
		"JWT in the message of commit 0123456789":             {Name: "JWT", Line: 1, Commit: "0123456789abcdef"},
		"JWT in the author or committer of commit 0123456789": {Name: "JWT", Commit: "0123456789abcdef"},
	} {
		if got := leak.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
