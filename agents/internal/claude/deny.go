package claude

import (
	"encoding/json"
	"io/fs"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/config"
)

// settings is the part of a project's settings that is passed on.
type settings struct {
	Permissions struct {
		Deny []string `json:"deny"`
	} `json:"permissions"`
}

// callSettings are given to the CLI for one call.
type callSettings struct {
	settings
	Hooks struct {
		PermissionRequest []hookGroup
	} `json:"hooks"`
}

type hookGroup struct {
	Hooks []hook `json:"hooks"`
}

type hook struct {
	Type    string `json:"type"`
	Command string `json:"command"`
}

func denyRules(project fs.FS) (rules []string, _ error) {
	for _, name := range []string{".claude/settings.json", ".claude/settings.local.json"} {
		var file settings
		if err := adapter.ReadSettings(project, name, &file); err != nil {
			return nil, err
		}
		rules = append(rules, file.Permissions.Deny...)
	}
	return rules, nil
}

// restrict also installs the approver, which shares the one --settings with the rules.
func restrict(agent config.Agent, req call.Request, protected []string) (adapter.Restriction, error) {
	var passed callSettings
	rules := &passed.Permissions.Deny
	for _, rule := range req.Deny {
		*rules = append(*rules, anchored(rule, req)...)
	}
	for _, path := range protected {
		*rules = append(*rules, "Edit("+absolute(path)+")", "Edit("+absolute(path)+"/**)")
	}
	// The CLI takes only the last --settings. Its other flag splits a rule at a
	// space or a comma that follows a parenthesis, so that is the second choice.
	if slices.ContainsFunc(agent.Args, func(arg string) bool { return strings.HasPrefix(arg, "--settings") }) {
		return adapter.Restriction{Args: []string{"--disallowedTools=" + strings.Join(*rules, ",")}}, nil
	}
	command, err := newApprover(req).command()
	if err != nil {
		return adapter.Restriction{}, err
	}
	passed.Hooks.PermissionRequest = []hookGroup{{[]hook{{"command", command}}}}
	text, err := json.Marshal(passed)
	return adapter.Restriction{Args: []string{"--settings=" + string(text)}}, err
}

var (
	pathRule = lazy.Regexp(`^(Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep)\((.+)\)$`)
	special  = lazy.Regexp(`[][*?\\]`)
)

// anchored returns the rules that are equivalent to a project's rule. Its path is
// relative to the project, which is both the worktree and the user's checkout.
func anchored(rule string, req call.Request) []string {
	match := pathRule().FindStringSubmatch(rule)
	if match == nil || strings.HasPrefix(match[2], "//") || strings.ContainsAny(match[2][:1], "~!") {
		return []string{rule}
	}
	tool, pattern := match[1], strings.TrimPrefix(match[2], "./")
	rules := []string{rule}
	roots := []string{req.Checkout}
	switch {
	case strings.HasPrefix(pattern, "/"):
		// Given on the command line, this would not start at the project's root.
		roots = append(roots, req.Dir)
	case strings.Contains(strings.TrimSuffix(pattern, "/"), "/"):
		pattern = "/" + pattern
	default:
		pattern = "/**/" + pattern
	}
	for _, root := range roots {
		if root != "" {
			rules = append(rules, tool+"("+absolute(root)+pattern+")")
		}
	}
	return rules
}

// absolute returns a pattern that matches only that path.
func absolute(path string) string { return "/" + special().ReplaceAllString(path, `\$0`) }
