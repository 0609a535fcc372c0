package main

import (
	"os"
	"os/exec"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/scrum-cli/scrum/internal/gittest"
)

func init() {
	commands["needs"] = plain(1, cmdNeeds)
	sandboxTools = append(sandboxTools, "direnv", "mise", "git-crypt", "gpg", "gpgconf")
}

// cmdNeeds is `needs TOOL...`: it puts the tools on the PATH, or skips the script.
func cmdNeeds(ts *testscript.TestScript, tools []string) {
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			stageOf(ts).tb.Skip(err)
		}
	}
	_, err := gittest.ToolPath(stageOf(ts).path(".tools"), tools...)
	ts.Check(err)
	if slices.Contains(tools, "go") {
		// Or the script would compile the standard library.
		ts.Setenv("GOCACHE", os.Getenv("GOCACHE"))
	}
}
