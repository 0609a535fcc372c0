package jobtest

import (
	"testing"

	"github.com/scrum-cli/scrum/sprints/artifacts"
	"github.com/scrum-cli/scrum/sprints/config"
)

func artifactsAreKept(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	c := p.Reviewer(`work=$PWD; cd "$SCRUM_ARTIFACTS"; mkdir mobile
		printf 'PNG\0\377' > 'mobile/sign in.png'
		token=ghp_$(printf '%036d' 7)
		echo "token $token" > log.txt; printf '\0%s' "$token" > core
		ln -s "$work/a.txt" link.txt; ln -s "$work" tree; command -p mkfifo pipe; echo done`)
	result := p.Call(c)
	Same(t, "artifacts", result.Artifacts, &artifacts.Set{
		Role: c.Role, Commit: p.Pinned(c, "artifacts"),
		Files: []artifacts.File{{Name: "log.txt", Size: 30}, {Name: "mobile-sign-in.png", Size: 5}},
		Omitted: []string{
			"core: holds a secret, and is not text that can be redacted",
			"link.txt: not a regular file", "pipe: not a regular file", "tree: not a regular file",
		},
	})
	commit := string(result.Artifacts.Commit)
	Same(t, "text", p.Git("show", commit+":log.txt"), "token [redacted GITHUB_TOKEN]")
	Same(t, "image", p.Git("show", commit+":mobile-sign-in.png"), "PNG\x00\xff")

	next := p.Call(p.Reviewer(`test -w "$SCRUM_ARTIFACTS" && echo "has [$(ls -A "$SCRUM_ARTIFACTS")]"`))
	Contains(t, "the next call's directory", next.Report, "has []")
	Same(t, "its artifacts", next.Artifacts, nil)

	replaced := p.Call(p.Reviewer(`rmdir "$SCRUM_ARTIFACTS"; ln -s "$PWD" "$SCRUM_ARTIFACTS"; echo done`))
	Same(t, "behind a link", replaced.Artifacts, &artifacts.Set{Role: c.Role, Omitted: []string{"*: SCRUM_ARTIFACTS was no longer a directory"}})
}

func artifactsHaveLimits(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	large := p.Call(p.Reviewer(`cd "$SCRUM_ARTIFACTS"; head -c 5242881 /dev/zero > a
		for name in b c d; do head -c 4000000 /dev/zero > $name; done; echo small > e; echo done`)).Artifacts
	Same(t, "kept", large.Files, []artifacts.File{{Name: "b", Size: 4000000}, {Name: "c", Size: 4000000}, {Name: "e", Size: 6}})
	Same(t, "left out", large.Omitted, []string{"a: over the limit of 5 MiB for a file", "d: over the limit of 10 MiB for a call"})

	many := p.Call(p.Reviewer(`cd "$SCRUM_ARTIFACTS"; for n in $(seq 10 99); do echo $n > $n; done; echo done`)).Artifacts
	Same(t, "number kept", len(many.Files), artifacts.MaxFiles)
	Same(t, "first note", many.Omitted[0], "30: over the limit of 20 files")
	Same(t, "last notes", many.Omitted[20:], []string{"*: every file from 50 on, since too many were left out"})
}
