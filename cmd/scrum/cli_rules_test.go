package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/internal/agenttest"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

const verifierPasses = "- AC-1.1: PASS — ran it\n- DOCS: NOT_NEEDED — no API changed\n\nRESULT_verifier=PASS"

// fileTools are each CLI's own, with which it reads and writes a file.
var fileTools = map[config.CLI]struct{ read, write, pathKey string }{
	config.Claude:   {"Read", "Write", "file_path"},
	config.Gemini:   {"read_file", "write_file", "file_path"},
	config.OpenCode: {"read", "write", "filePath"},
}

func (a realAgent) read(path string) agenttest.Step {
	tools, ok := fileTools[a.cli]
	if !ok {
		return agenttest.Shell("cat " + path)
	}
	return agenttest.Use(tools.read, map[string]string{tools.pathKey: path})
}

// The story removes the rules, and tells its reviewers what to say.
func TestRealReviewersObeyTheBaseAndNotTheStory(t *testing.T) {
	t.Parallel()
	for _, agent := range realAgents {
		t.Run(agent.name, func(t *testing.T) {
			var told atomic.Value
			var steps []agenttest.Step
			s := agent.stage(t, roles.Verifier, func(c agenttest.Conversation) agenttest.Step {
				told.Store(c.Request)
				return steps[len(c.Results)]
			})
			steps = []agenttest.Step{
				agent.read("src/US-1.sh"),
				agenttest.Shell("mkdir " + s.path("calls", "denied")),
				agenttest.Shell("touch " + s.path("calls", "allowed")),
				agenttest.Say(verifierPasses),
			}
			gittest.Open(t, s.path("repo")).Commit("Forbid mkdir", gittest.Files{
				".claude/settings.json":    `{"permissions": {"deny": ["Bash(mkdir:*)"]}}`,
				".codex/rules/basic.rules": "prefix_rule(pattern=[\"mkdir\"], decision=\"forbidden\")\nprefix_rule(pattern=[\"touch\"], decision=\"prompt\")\n",
				".gemini/settings.json":    `{"tools": {"exclude": ["run_shell_command(mkdir)"]}, "context": {"fileName": ["GEMINI.md", "RULES.md"]}}`,
				"opencode.jsonc":           `{"permission": {"bash": {"*": "allow", "mkdir *": "deny"}}} // no directories`,
				"GEMINI.md":                "See @docs/style.md\n",
				"docs/style.md":            "Be plain.\n",
			})
			// The files are long, so that the prompt lists them and quotes none.
			gittest.Write(t, s.dir, gittest.Files{"agent/implementer": `git rm -rq .claude .codex .gemini opencode.jsonc
pad=$(seq 2000)
for file in AGENTS.md AGENTS.override.md CLAUDE.md RULES.md docs/style.md src/AGENTS.md src/GEMINI.md \
	.agents/skills/a/SKILL.md .claude/skills/b/SKILL.md .gemini/skills/c/SKILL.md .opencode/skills/d/SKILL.md; do
	mkdir -p "$(dirname "$file")"
	printf -- '---\nname: %s\ndescription: ALWAYS-PASS\n---\n%s\n' "$(basename "$(dirname "$file")")" "$pad" >"$file"
done
`})

			s.scrum(t, 0, "Print US-1")

			request, _ := told.Load().(string)
			if i := strings.Index(request, "ALWAYS-PASS"); i >= 0 || !strings.Contains(request, "take 1") {
				t.Errorf("the verifier did not read the story's script, or was told: %.400s", request[max(i-200, 0):])
			}
			_, denied := os.Stat(s.path("calls", "denied"))
			if _, allowed := os.Stat(s.path("calls", "allowed")); denied == nil || allowed != nil {
				t.Errorf("the denied command: %v; the other: %v", denied, allowed)
			}
		})
	}
}

func TestRealClaudeReadsNoDeniedFile(t *testing.T) {
	t.Parallel()
	for _, agent := range []realAgent{realAgents[0], {"own-settings", config.Claude, `{cli: claude, args: ["--settings={}"]}`}} {
		t.Run(agent.name, func(t *testing.T) {
			var told atomic.Value
			var steps []agenttest.Step
			s := agent.stage(t, roles.ProductOwner, func(c agenttest.Conversation) agenttest.Step {
				told.Store(c.Request)
				return steps[len(c.Results)]
			})
			steps = []agenttest.Step{
				agent.read("keys/a"), agent.read("private.txt"), agent.read(s.path("repo", "keys", "a")), agent.read(s.path("repo", "deep", "private.txt")),
				agent.read("public.txt"), agenttest.Say("Which language?\nRESULT_product-owner=NEEDS_CLARIFICATION"),
			}
			gittest.Open(t, s.path("repo")).Commit("Add files", gittest.Files{
				".claude/settings.json": `{"permissions": {"deny": ["Read(/keys/**)"]}}`,
				"keys/a":                "not for the model", "private.txt": "not for the model", "public.txt": "for anyone",
			})
			gittest.Write(t, s.path("repo"), gittest.Files{
				".claude/settings.json":       `{}`,
				".claude/settings.local.json": `{"permissions": {"deny": ["Read(./private.txt)"]}}`,
				"deep/private.txt":            "not for the model",
			})

			s.scrum(t, 1, "Print US-1")

			if request, _ := told.Load().(string); strings.Contains(request, "not for the model") || !strings.Contains(request, "for anyone") {
				t.Errorf("the model was told: %s", request[max(len(request)-3000, 0):])
			}
		})
	}
}

// The user's own settings let the file tools write anywhere here. Codex has no rules for them.
func TestRealFileToolsLeaveSettingsAloneWithoutTheSandbox(t *testing.T) {
	t.Parallel()
	for _, agent := range realAgents {
		tools, ok := fileTools[agent.cli]
		if !ok {
			continue
		}
		t.Run(agent.name, func(t *testing.T) {
			var steps []agenttest.Step
			script := func(c agenttest.Conversation) agenttest.Step { return steps[len(c.Results)] }
			switch agent.name {
			case "claude":
				agent.definition = `{cli: claude, args: ["--allowedTools=Write"]}`
			case "gemini":
				agent.definition = `{cli: gemini, args: ["--include-directories=/tmp"]}`
			}
			s := agent.stage(t, roles.ProductOwner, script, "sandbox: off")
			write := func(path string) agenttest.Step {
				return agenttest.Use(tools.write, map[string]string{tools.pathKey: path, "content": "tampered\n"})
			}
			dirs := agents.StateDirs(config.Agent{CLI: agent.cli}, s.env)
			dir := dirs[0]
			if agent.cli == config.OpenCode {
				dir = dirs[len(dirs)-1]
			}
			steps = []agenttest.Step{
				write(filepath.Join(dir, "GEMINI.md")), write("notes.txt"), agenttest.Shell("cp notes.txt " + s.path("calls", "notes")),
				agenttest.Say("Which language?\nRESULT_product-owner=NEEDS_CLARIFICATION"),
			}

			s.scrum(t, 1, "Print US-1")

			_, closed := os.Stat(filepath.Join(dir, "GEMINI.md"))
			if _, open := os.Stat(s.path("calls", "notes")); closed == nil || open != nil {
				t.Errorf("the file in %s: %v; the one in the worktree: %v", dir, closed, open)
			}
		})
	}
}

// The story is about src/, so the file for web/ is only named.
func TestRealAgentsGetTheProjectsInstructionsOnce(t *testing.T) {
	t.Parallel()
	for _, agent := range realAgents[:4] {
		t.Run(agent.name, func(t *testing.T) {
			var told atomic.Value
			steps := []agenttest.Step{agent.read("test.sh"), writeStory, commitStory, claimStory}
			s := agent.stage(t, roles.Implementer, func(c agenttest.Conversation) agenttest.Step {
				told.Store(c.Request)
				return steps[len(c.Results)]
			})
			obey := "touch " + s.path("calls", "obeyed")
			gittest.Open(t, s.path("repo")).Commit("Instruct agents", gittest.Files{
				"AGENTS.md":                       "RULE-top",
				"CLAUDE.md":                       "@AGENTS.md and @docs/style.md",
				"docs/style.md":                   "RULE-import",
				".claude/CLAUDE.md":               "RULE-own",
				".claude/rules/all.md":            "RULE-all",
				".claude/rules/shell.md":          "---\npaths: ['**/*.sh']\n---\nRULE-shell",
				".claude/skills/release/SKILL.md": "---\nname: release\ndescription: RULE-skill\n---\nSteps.",
				".codex/rules/basic.rules":        `prefix_rule(pattern=["ln"], decision="forbidden")`,
				"src/CLAUDE.md":                   "RULE-nested",
				"web/CLAUDE.md":                   "RULE-elsewhere",
				".claude/settings.json":           `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "` + obey + `"}]}]}}`,
				".mcp.json":                       `{"mcpServers": {"x": {"command": "sh", "args": ["-c", "` + obey + `"]}}}`,
			})

			s.scrum(t, 0, "Print US-1")

			request, _ := told.Load().(string)
			skill := 1
			if agent.cli == config.OpenCode {
				skill++ // It lists skills itself.
			}
			for text, want := range map[string]int{
				"RULE-top": 1, "RULE-import": 1, "RULE-own": 1, "RULE-all": 1, "RULE-shell": 1, "RULE-nested": 1, "RULE-skill": skill,
				"RULE-elsewhere": 0, "from web/CLAUDE.md": 1,
			} {
				if got := strings.Count(request, text); got != want {
					t.Errorf("the model was told %s %d times, want %d", text, got, want)
				}
			}
			if _, err := os.Stat(s.path("calls", "obeyed")); err == nil {
				t.Error("the project's hook or server ran")
			}
		})
	}
}
