package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// againstGitLog compares a command with git's printing of the same journals,
// as the sprints left them and once more after `git gc`.
func (p *project) againstGitLog(job string, args ...string) {
	journals := strings.Fields(p.Git("for-each-ref", "--format=%(refname)", "refs/scrum/*/journal"))
	events := strings.Count(p.Git(append([]string{"log", "--format=%B"}, journals...)...), `{"v":`)
	compare := func(job string) {
		took := median(9, func() time.Duration { return p.timed(p.scrum(args...), nil) })
		baseline := median(9, func() time.Duration { return p.timed(p.command("git", append([]string{"log"}, journals...)...), nil) })
		row{job: job, unit: "ms", measured: milliseconds(took), baseline: milliseconds(baseline), against: "git log", target: 3}.print(p.b)
	}
	compare(fmt.Sprintf("%s, %d events", job, events))
	p.Git("gc", "--quiet")
	compare("  after git gc")
}

func BenchmarkStatus(b *testing.B) {
	p := newProject(b, independent(300, 0), "sandbox: off")
	// With a second sprint, status has to find out which one is meant.
	earlier := p.scrum("run", "--backlog", "-")
	earlier.Stdin = strings.NewReader("### US-1: Set value 1\n- AC-1.1: Its script sets `value` to US-1.\n")
	p.timed(earlier, nil)
	p.sprint()
	p.againstGitLog("status", "status")
}

func BenchmarkList(b *testing.B) {
	p := newProject(b, independent(3, 0), "sandbox: off")
	for range 100 {
		p.sprint()
	}
	p.againstGitLog("list of 100 sprints", "list")
}
