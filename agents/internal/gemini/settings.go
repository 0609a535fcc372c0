package gemini

import (
	"encoding/json"
	"io/fs"
	"os"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
)

const projectSettings = ".gemini/settings.json"

// settings is as much of the CLI's as is needed here.
type settings struct {
	PolicyPaths []string `json:"policyPaths"`
	Context     struct {
		// FileName is one name or a list.
		FileName json.RawMessage `json:"fileName"`
	} `json:"context"`
	Security struct {
		Auth struct {
			SelectedType string `json:"selectedType"`
		} `json:"auth"`
	} `json:"security"`
	Tools struct {
		Exclude []string `json:"exclude"`
	} `json:"tools"`
}

// userSettings leaves a broken file for the CLI to complain of.
func userSettings(env call.Env) (user settings) {
	_ = adapter.ReadSettings(os.DirFS(home(env)), "settings.json", &user)
	return user
}

// namedInstructions are the files that the settings have the CLI load in the place of GEMINI.md.
func namedInstructions(env call.Env, project fs.FS) (globs []string) {
	var own settings
	_ = adapter.ReadSettings(project, projectSettings, &own) // denyRules tells of a broken file.
	for _, file := range []settings{userSettings(env), own} {
		names := []string{""}
		if json.Unmarshal(file.Context.FileName, &names[0]) != nil {
			_ = json.Unmarshal(file.Context.FileName, &names) // Most set neither.
		}
		for _, name := range names {
			if name != "" {
				globs = append(globs, "**/"+name)
			}
		}
	}
	return globs
}
