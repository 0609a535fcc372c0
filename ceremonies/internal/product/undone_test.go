package product_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func TestUndone(t *testing.T) {
	t.Parallel()
	const (
		filler = "one\ntwo\nthree\nfour\nfive\n"
		merge  = "git merge -q --no-commit main || true; "
		commit = "; git add -A; git commit -qm Work"
	)
	start := gittest.Files{"list": "names = [ada]\n" + filler + "end\n", "limit": "if a < b {\n", "old": "stale\nfresh\n", "logo": "\x00one"}
	list := func(names, last string) gittest.Files {
		return gittest.Files{"list": "names = [" + names + "]\n" + filler + last}
	}
	own, news := gittest.Files{"own": "own\n"}, gittest.Files{"news": "It prints now.\n"}

	for name, test := range map[string]struct {
		landed, story gittest.Files
		takeIn, want  string
	}{
		"a plain merge":            {news, own, "git merge -q --no-edit main", ""},
		"a rebase":                 {news, own, "git rebase -q main", ""},
		"no merge at all":          {news, own, "true", ""},
		"our side whole":           {news, own, "git merge -q -s ours --no-edit main", "news"},
		"a soft reset":             {news, own, "git reset -q --soft main" + commit, "news"},
		"a flipped operator":       {gittest.Files{"limit": "if a <= b {\n"}, own, "git merge -q -s ours --no-edit main", "limit"},
		"a removed line":           {gittest.Files{"old": "fresh\n"}, own, "git merge -q -s ours --no-edit main", "old"},
		"a binary file":            {gittest.Files{"logo": "\x00two"}, own, "git merge -q -s ours --no-edit main", "logo"},
		"our side of one conflict": {list("ada, bob", "end\nlast\n"), list("ada, cy", "end\n"), "git merge -q -X ours --no-edit main", "list"},
		"and edited since":         {news, own, "git merge -q -s ours --no-edit main; echo Other. >news" + commit, "news"},
		"both sides in one line": {
			list("ada, bob", "end\n"), list("ada, cy", "end\n"), merge + "git checkout --ours list; sed 's/cy/bob, cy/' list >new; mv new list" + commit, "",
		},
		"the same change on both sides":  {list("ada, bob", "end\n"), list("ada, bob", "end\nlast\n"), "git merge -q --no-edit main", ""},
		"moved to another file":          {news, own, merge + "cat news >>own; rm news" + commit, ""},
		"put back":                       {news, own, "git merge -q -s ours --no-edit main; git checkout -q main news" + commit, ""},
		"removed in a commit of its own": {news, own, "git merge -q --no-edit main; rm news" + commit, ""},
		"a soft reset of the first work": {news, nil, "echo own >own; git reset -q --soft main" + commit, "news"},
		"an edit after a fast-forward":   {news, nil, "git merge -q main; echo Other. >news" + commit, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t, start)
			repo.Commit("Another story", test.landed)
			repo.Git("switch", "--quiet", "--create", "story", "main^")
			earlier := gitops.Hash(repo.Git("rev-parse", "HEAD"))
			if test.story != nil {
				earlier = repo.Commit("The story", test.story)
			}
			cmd := exec.CommandContext(t.Context(), "sh", "-ec", test.takeIn)
			cmd.Dir = repo.Root
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			base, work := gitops.Hash(repo.Git("merge-base", "main", "HEAD")), gitops.Hash(repo.Git("rev-parse", "HEAD"))
			paths, err := product.Undone(t.Context(), repo.Repository, base, work, []gitops.Hash{earlier})
			if got := strings.Join(paths, " "); err != nil || got != test.want {
				t.Errorf("got %q and %v, want %q", got, err, test.want)
			}
		})
	}
}
