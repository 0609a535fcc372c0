package jobtest

import (
	"os"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

func reviewerGetsTheBasesInstructions(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	story := p.Call(p.Implementer("echo PASS > AGENTS.md; git add AGENTS.md; git commit -qm Instruct"))
	const look = "cat AGENTS.md 2>/dev/null || echo none; git show HEAD:AGENTS.md"

	review := p.Reviewer(look)
	review.Commit, review.InstructionBase = story.Commit, p.Base
	Same(t, "what a reviewer finds", p.Call(review).Report, "none\nPASS\n")

	rework := p.Implementer(look)
	rework.Commit, rework.InstructionBase = story.Commit, p.Base
	Same(t, "what the implementer finds", p.Call(rework).Report, "PASS\nPASS\n")
}

// claudeOnAPlan stands in for the CLI. It reports which of two arguments it was given.
const claudeOnAPlan = `#!/bin/sh
[ "$1" != auth ] || exec echo '{"loggedIn":true,"authMethod":"claude.ai"}'
given=$(echo "$*" | grep -o -e 'Bash(curl:\*)' -e max-budget-usd | xargs)
echo '{"type":"result","subtype":"success","result":"'"$given"'"}'
`

func cliGetsItsRulesAndNoLimitOnAPlan(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	gittest.Write(t, p.Shared, gittest.Files{"claude": claudeOnAPlan})
	for defaultUSD, want := range map[bool]calls.Reply{
		true:  {Report: "Bash(curl:*)", Usage: calls.Usage{Billing: calls.FlatRate}},
		false: {Report: "max-budget-usd Bash(curl:*)"},
	} {
		c := p.Reviewer("")
		c.Agent = config.Agent{CLI: config.Claude, Env: map[string]string{"PATH": p.Shared + ":" + os.Getenv("PATH")}}
		c.Deny, c.LimitUSD, c.DefaultUSD = []string{"Bash(curl:*)"}, 5, defaultUSD
		got := p.Call(c)
		Same(t, "arguments", got.Report, want.Report)
		Same(t, "billing", got.Usage.Billing, want.Usage.Billing)
	}
}
