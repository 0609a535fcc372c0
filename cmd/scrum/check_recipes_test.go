package main

import (
	"encoding/json"
	"os"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"
	"gopkg.in/yaml.v3"
)

// The recipes of docs/check.md run as they are printed, through one more command:
//
//	recipes   write pre-push, scrum-check.sh, stop-command.sh and last-step.sh to $WORK
func init() { commands["recipes"] = plain(0, cmdRecipes) }

func cmdRecipes(ts *testscript.TestScript, _ []string) {
	const page = "../../docs/check.md"
	s := stageOf(ts)
	hooks, workflow := blocks(s.tb, "bash", page), blocks(s.tb, "yml", page)
	if !slices.Equal(workflow, contents(s.tb, "../../examples/github-actions/check.yml")) {
		ts.Fatalf("the workflow in %s is not the example, which is the one that is linted", page)
	}

	var settings struct {
		Hooks struct {
			Stop []struct{ Hooks []struct{ Command string } }
		}
	}
	ts.Check(json.Unmarshal([]byte(blocks(s.tb, "json", page)[0]), &settings))
	var actions struct {
		Jobs struct {
			Check struct{ Steps []struct{ Run string } }
		}
	}
	ts.Check(yaml.Unmarshal([]byte(workflow[0]), &actions))
	steps := actions.Jobs.Check.Steps

	for name, script := range map[string]string{
		"pre-push": hooks[0], "scrum-check.sh": hooks[1],
		"stop-command.sh": settings.Hooks.Stop[0].Hooks[0].Command, "last-step.sh": steps[len(steps)-1].Run,
	} {
		ts.Check(os.WriteFile(s.path(name), []byte(script), 0o755))
	}
}
