package main

import (
	"os"
	"os/exec"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/scrum-cli/scrum/internal/gittest"
)

func cmdTools(ts *testscript.TestScript, tools []string) {
	stage := stageOf(ts)
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			stage.tb.Skip(err)
		}
	}
	_, err := gittest.ToolPath(stage.path(".tools"), tools...)
	ts.Check(err)
	if slices.Contains(tools, "go") {
		// Or the script would compile the standard library.
		ts.Setenv("GOCACHE", os.Getenv("GOCACHE"))
	}
}
