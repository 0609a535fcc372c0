package agents_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

var (
	claude   = config.Agent{CLI: config.Claude}
	codex    = config.Agent{CLI: config.Codex}
	gemini   = config.Agent{CLI: config.Gemini}
	opencode = config.Agent{CLI: config.OpenCode}
)

func acp(argv ...string) config.Agent { return config.Agent{ACP: argv} }

func command(argv ...string) config.Agent { return config.Agent{Command: argv} }

func TestCheck(t *testing.T) {
	root := t.TempDir()
	gittest.Write(t, root, gittest.Files{"agent.sh": "#!/bin/sh\n", "notes.txt": "", "windows.sh": "#!/bin/sh\r\n", "exotic.sh": "#! /no/such/shell -e\n"})
	for _, test := range []struct {
		agent config.Agent
		want  string
	}{
		{command("sh"), "<nil>"},
		{command("./agent.sh"), "<nil>"},
		{command("agent.sh"), "not on the PATH; install it, or correct the agent's command"},
		{config.Agent{Command: []string{"agent.sh"}, Env: map[string]string{"PATH": root + ":${PATH}"}}, "<nil>"},
		{command("./missing.sh"), "no such file"},
		{command("./notes.txt"), "chmod +x"},
		{command("./windows.sh"), "save it with LF"},
		{command("./exotic.sh"), `names "/no/such/shell"`},
		{claude, "npm install -g @anthropic-ai/claude-code"},
		{config.Agent{CLI: "hal"}, `"hal" is not a supported CLI; use claude, codex, gemini, opencode, or define it`},
		{config.Agent{}, "neither a cli nor a command"},
		{config.Agent{CLI: config.Claude, Command: []string{"sh"}}, "both a cli and a command"},
	} {
		if got := fmt.Sprint(agents.Check("mine", test.agent, root)); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %q, want %q", test.agent, got, test.want)
		}
	}
}

func TestInstalled(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	if cli := agents.Installed(); len(cli) > 0 {
		t.Errorf("found %s on an empty PATH", cli)
	}
	gittest.Write(t, bin, gittest.Files{"claude": "#!/bin/sh\n"})
	if cli := agents.Installed(); len(cli) != 1 || cli[0] != config.Claude {
		t.Errorf("got %q", cli)
	}
}

func TestAnchor(t *testing.T) {
	for program, want := range map[string]string{
		"./agent.sh":   "/repo/agent.sh",
		"tools/agent":  "/repo/tools/agent",
		"../agent":     "/agent",
		"/usr/bin/env": "/usr/bin/env",
		"python3":      "python3",
	} {
		agent := command(program, "./argument")
		if got := agents.ResolveProgram(agent, "/repo").Command; !slices.Equal(got, []string{want, "./argument"}) || agent.Command[0] != program {
			t.Errorf("%s: got %q, and left %q", program, got, agent.Command)
		}
	}
}

func TestReportsCost(t *testing.T) {
	if !agents.ReportsCost(claude) || agents.ReportsCost(codex) || !agents.ReportsCost(command("sh")) {
		t.Error("of these, only Codex is known to count only tokens")
	}
}

func TestResumes(t *testing.T) {
	if !agents.Resumes(claude) || agents.Resumes(command("sh")) || agents.Resumes(config.Agent{CLI: "hal"}) {
		t.Error("a CLI resumes, and a command does not")
	}
}
