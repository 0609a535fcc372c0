package opencode

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
)

// permissionVariable holds permissions that the CLI merges into those of its settings.
const permissionVariable = "OPENCODE_PERMISSION"

var projectSettings = []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"}

// settings is the part of the CLI's settings that is needed here.
type settings struct {
	Permission   json.RawMessage `json:"permission"`
	Tools        map[string]bool `json:"tools"`
	Instructions []string        `json:"instructions"`
}

// rule is one permission. Of the rules that match a tool call, the last wins.
type rule struct {
	Tool    string `json:"tool"`
	Pattern string `json:"pattern"`
	Action  string `json:"action"`
}

const deny = "deny"

// denyRules returns each rule as JSON: those that deny, and their exceptions.
func denyRules(project fs.FS) (encoded []string, _ error) {
	var rules []rule
	for _, name := range projectSettings {
		var file settings
		if err := adapter.ReadSettings(project, name, &file); err != nil {
			return nil, err
		}
		permissions, err := parseRules(file.Permission)
		if err != nil {
			return nil, fmt.Errorf("invalid %s: %w", name, err)
		}
		rules = slices.Concat(rules, disabled(file.Tools), permissions)
	}
	for i, r := range rules {
		excepts := func(earlier rule) bool {
			return earlier.Action == deny && (earlier.Tool == r.Tool || strings.Contains(earlier.Tool, "*"))
		}
		if r.Action == deny || slices.ContainsFunc(rules[:i], excepts) {
			encoded = append(encoded, encode(r))
		}
	}
	return encoded, nil
}

// disabled reads the older form of a denial, in which three tools map to edit.
func disabled(tools map[string]bool) (rules []rule) {
	for _, tool := range slices.Sorted(maps.Keys(tools)) {
		switch {
		case tools[tool]:
		case tool == "write", tool == "patch":
			rules = append(rules, rule{"edit", "*", deny})
		default:
			rules = append(rules, rule{tool, "*", deny})
		}
	}
	return rules
}

// parseRules reads permissions in their order, which a map would lose.
func parseRules(text []byte) (rules []rule, _ error) {
	if len(text) == 0 || string(text) == "null" {
		return nil, nil
	}
	root, err := hujson.Parse(text)
	if err != nil {
		return nil, err
	}
	for _, tool := range members(root) {
		for _, pattern := range members(tool.value) {
			action, ok := pattern.value.Value.(hujson.Literal)
			if !ok || action.Kind() != '"' {
				return nil, errors.New("a permission must be allow, ask or deny")
			}
			rules = append(rules, rule{tool.name, pattern.name, action.String()})
		}
	}
	return rules, nil
}

type member struct {
	name  string
	value hujson.Value
}

// members lists those of an object. Any other value applies to all names.
func members(value hujson.Value) (all []member) {
	object, ok := value.Value.(*hujson.Object)
	if !ok {
		return []member{{"*", value}}
	}
	for _, m := range object.Members {
		all = append(all, member{m.Name.Value.(hujson.Literal).String(), m.Value})
	}
	return all
}

func restrict(_ config.Agent, req call.Request, protected []string) (adapter.Restriction, error) {
	own, _ := parseRules([]byte(req.Env.Get(permissionVariable))) // The CLI too skips what it cannot read.
	// The CLI never reports what a subagent spends, so no budget could be enforced for one.
	added := []rule{{"task", "*", deny}}
	for _, text := range req.Deny {
		var r rule
		if err := json.Unmarshal([]byte(text), &r); err != nil {
			return adapter.Restriction{}, fmt.Errorf("invalid deny rule %q: %w", text, err)
		}
		added = append(added, r)
	}
	for _, path := range protected {
		// An edit is matched by its path from the top of the worktree.
		if relative, err := filepath.Rel(req.Dir, path); err == nil {
			added = append(added, rule{"edit", relative, deny}, rule{"edit", relative + "/*", deny})
		}
	}
	// Under a tool's own name, these would replace the user's rule for it. With
	// this ending the name matches the same tool, and they come after that rule.
	for i := range added {
		added[i].Tool += " *"
	}
	return adapter.Restriction{Env: call.Env{permissionVariable + "=" + permissions(append(own, added...))}}, nil
}

// permissions writes rules as the CLI's JSON. A tool and a pattern can each be named
// once, so each takes the position of its last occurrence.
func permissions(rules []rule) string {
	var tools []string
	byTool := map[string][]rule{}
	for _, r := range rules {
		tools = append(slices.DeleteFunc(tools, func(tool string) bool { return tool == r.Tool }), r.Tool)
		byTool[r.Tool] = append(slices.DeleteFunc(byTool[r.Tool], func(other rule) bool { return other.Pattern == r.Pattern }), r)
	}
	for i, tool := range tools {
		var patterns []string
		for _, r := range byTool[tool] {
			patterns = append(patterns, encode(r.Pattern)+":"+encode(r.Action))
		}
		tools[i] = encode(tool) + ":{" + strings.Join(patterns, ",") + "}"
	}
	return "{" + strings.Join(tools, ",") + "}"
}

func encode[T string | rule](value T) string {
	text, _ := json.Marshal(value) // It holds only strings.
	return string(text)
}

// namedInstructions are the files that a project's settings add. The CLI loads them over ACP.
func namedInstructions(_ call.Env, project fs.FS) (globs []string) {
	for _, name := range projectSettings {
		var file settings
		_ = adapter.ReadSettings(project, name, &file) // denyRules reports a broken file.
		globs = append(globs, immutable.Map(file.Instructions, filepath.Clean)...)
	}
	return globs
}
