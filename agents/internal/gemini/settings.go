package gemini

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/sprints/config"
)

const projectSettings = ".gemini/settings.json"

// settings is the part of the CLI's settings that is needed here.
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
		Shell   struct {
			// InactivityTimeout is in seconds. Zero or less means none.
			InactivityTimeout *float64 `json:"inactivityTimeout"`
		} `json:"shell"`
	} `json:"tools"`
}

// userSettings ignores a broken file, which the CLI reports.
func userSettings(env call.Env) (user settings) {
	_ = adapter.ReadSettings(os.DirFS(home(env)), "settings.json", &user)
	return user
}

// namedInstructions are the files that the settings have the CLI load in the place of GEMINI.md.
func namedInstructions(env call.Env, project fs.FS) (globs []string) {
	var own settings
	_ = adapter.ReadSettings(project, projectSettings, &own) // denyRules reports a broken file.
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

// systemPromptVariable names a file that replaces the CLI's own prompt. A
// worktree's .env would set it, if the user trusts that directory.
const systemPromptVariable = "GEMINI_SYSTEM_MD"

// denyRules returns the excluded tools, as in web_fetch or run_shell_command(git push).
func denyRules(project fs.FS) ([]string, error) {
	var file settings
	err := adapter.ReadSettings(project, projectSettings, &file)
	return file.Tools.Exclude, err
}

// restrict writes a policy in the call's directory.
func restrict(_ config.Agent, req call.Request, protected []string) (r adapter.Restriction, _ error) {
	var policy strings.Builder
	deny := func(tool, condition string) {
		fmt.Fprintf(&policy, "[[rule]]\ntoolName = %s\n%s\ndecision = \"deny\"\npriority = 999\n\n", quote(tool), condition)
	}
	for _, rule := range req.Deny {
		tool, prefix, hasPrefix := strings.Cut(strings.TrimSuffix(rule, ")"), "(")
		switch {
		case tool != "run_shell_command" && tool != "ShellTool":
			deny(tool, "")
		case hasPrefix:
			deny("run_shell_command", "commandPrefix = "+quote(prefix))
		default:
			deny("run_shell_command", "")
		}
	}
	for _, path := range protected {
		spellings := []string{regexp.QuoteMeta(path), `(?:~|\.\.)[^"]*/` + regexp.QuoteMeta(filepath.Base(path))}
		for _, spelling := range spellings {
			deny("write_file", "argsPattern = "+quote(`"file_path":"`+spelling+`[/"]`))
			deny("replace", "argsPattern = "+quote(`"file_path":"`+spelling+`[/"]`))
		}
	}

	// The flag replaces the user's own policies, so those are named again.
	paths := userSettings(req.Env).PolicyPaths
	if len(paths) == 0 {
		paths = []string{filepath.Join(home(req.Env), "policies")}
	}
	own := filepath.Join(req.CallDir, "policy.toml")
	for _, path := range append(paths, own) {
		r.Args = append(r.Args, "--policy="+path)
	}
	if _, set := req.Env.Lookup(systemPromptVariable); !set && !setInHome(req.Env, systemPromptVariable) {
		r.Env = call.Env{systemPromptVariable + "=false"}
	}
	return r, os.WriteFile(own, []byte(policy.String()), 0o600)
}

// setInHome reports whether one of the user's own .env files names a variable.
func setInHome(env call.Env, variable string) bool {
	own, _ := os.ReadFile(filepath.Join(home(env), ".env"))
	general, _ := os.ReadFile(filepath.Join(home(env), "..", ".env"))
	return strings.Contains(string(own)+string(general), variable)
}

// quote makes a TOML string, which has all of JSON's escapes.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // Any string can be encoded.
	return string(quoted)
}
