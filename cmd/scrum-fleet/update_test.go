package main

import (
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestBaseComesInOnAWorkerOnceItIsPushed(t *testing.T) {
	t.Parallel()
	s := newStage(t, "silence: 20s")
	s.write(gittest.Files{"agent/implementer:BASE-1": `git merge -q main >&2
printf 'echo "US-1"\n# echo theirs\n' >src/US-1.sh && commit Merge && claim
`})
	s.startWorker("w1")
	s.scrum(0, "run", "--backlog", s.stories(1))

	s.write(gittest.Files{"repo/src/US-1.sh": "echo theirs\n"})
	s.git("repo", "add", "src")
	s.git("repo", "commit", "--quiet", "-m", "Theirs")
	contains(t, s.scrum(0, "update"), "it has unpushed commits, which the fleet would publish")
	s.wantPrivate(s.git("repo", "rev-parse", "HEAD"))

	s.git("repo", "push", "--quiet", "origin", "main")
	contains(t, s.scrum(0, "update"), "RESULT_scrum=SPRINT_CLOSED N=1 stories=2/2", "scrum/sprint-1-close-2")
	s.git("repo", "merge-base", "--is-ancestor", "main", "scrum/sprint-1-close-2")
}
