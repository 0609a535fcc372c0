package main

import (
	"os/exec"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/scrum-cli/scrum/agents/sandbox"
	"github.com/scrum-cli/scrum/gitops/gittest"
)

// sandboxTools are on no stage's PATH until a test asks for them.
var sandboxTools = []string{"bwrap", "go", "node", "npm"}

func cmdSandboxed(ts *testscript.TestScript, tools []string) {
	s := stageOf(ts)
	if _, err := sandbox.Find(s.tb.Context()); err != nil {
		s.tb.Skip(err)
	}
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			s.tb.Skip(err)
		}
	}
	_, err := gittest.ToolPath(s.path("bin"), append(tools, "bwrap")...)
	ts.Check(err)
}
