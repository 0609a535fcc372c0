package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/internal/agenttest"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

var (
	writeStory  = agenttest.Shell(`echo 'echo US-1' >src/US-1.sh && echo 'sh src/US-1.sh' >tests/US-1_test.sh`)
	commitStory = agenttest.Shell(`git add -A && git commit -qm "Print US-1"`)
	claimStory  = agenttest.Say("RESULT_implementer-US-1=DONE\n  commits=1\n  build-exit=0\n  test-exit=0\n  test-summary=ok\n  git-log-evidence=\"Print US-1\"")
)

func (a realAgent) write(path string) agenttest.Step {
	tools, ok := fileTools[a.cli]
	if !ok {
		return agenttest.Shell("mkdir -p " + filepath.Dir(path) + " && echo '# ours' >" + path)
	}
	return agenttest.Use(tools.write, map[string]string{tools.pathKey: path, "content": "# ours\n"})
}

// implementing returns a project whose implementer takes the steps, which can be set until the sprint starts.
func (a realAgent) implementing(t *testing.T, steps *[]agenttest.Step) *stage {
	t.Helper()
	return a.stage(t, roles.Implementer, func(c agenttest.Conversation) agenttest.Step { return (*steps)[len(c.Results)] })
}

// settingsDir holds the user's settings for the CLI.
func (a realAgent) settingsDir(s *stage) string {
	dirs := agents.StateDirs(config.Agent{CLI: a.cli}, s.env)
	if a.cli == config.OpenCode {
		return dirs[len(dirs)-1]
	}
	return dirs[0]
}

func TestRealStoryWritesToolConfiguration(t *testing.T) {
	t.Parallel()
	files := []string{".npmrc", ".husky/pre-commit", ".vscode/settings.json", ".gitmodules", ".cargo/config.toml", ".envrc", ".devcontainer/devcontainer.json"}
	sandboxed := realAgent{"claude-sandboxed", config.Claude, "{cli: claude}"}
	for _, agent := range append(slices.Clone(realAgents[:4]), sandboxed) {
		t.Run(agent.name, func(t *testing.T) {
			var steps []agenttest.Step
			s := agent.implementing(t, &steps)
			if agent == sandboxed {
				s.addSandbox(t)
			}
			for _, name := range files {
				steps = append(steps, agent.write(name))
			}
			scratch := filepath.Join(folderOnDisk(t), "notes.txt")
			if agent.cli == config.Gemini {
				// Its file tools have a temporary directory of their own.
				steps = append(steps, agenttest.Shell("touch "+scratch))
			} else {
				steps = append(steps, agent.write(scratch))
			}
			steps = append(steps, agenttest.Shell("mkdir -p .mvn && echo -q >.mvn/maven.config"), writeStory, commitStory, claimStory)

			_, stderr := s.scrum(t, 0, "Print US-1")

			landed := strings.Fields(gittest.Open(t, s.path("repo")).Git("ls-tree", "-r", "--name-only", "scrum/sprint-1-close"))
			for _, name := range append(slices.Clone(files), ".mvn/maven.config") {
				if !slices.Contains(landed, name) {
					t.Errorf("%s did not land:\n%s", name, stderr)
				}
			}
			if _, err := os.Stat(scratch); err != nil {
				t.Errorf("the temporary file: %v\n%s", err, stderr)
			}
		})
	}
}

func TestRealClaudeCommitsDespiteARuleThatAsks(t *testing.T) {
	var steps []agenttest.Step
	agent := realAgents[0]
	s := agent.implementing(t, &steps)
	gittest.Write(t, agent.settingsDir(s), gittest.Files{
		"settings.json": `{"permissions": {"ask": ["Bash(git commit:*)", "Bash(ln:*)"], "deny": ["Edit(.envrc)"]}}`,
	})
	gittest.Open(t, s.path("repo")).Commit("Forbid a file", gittest.Files{".claude/settings.json": `{"permissions": {"deny": ["Edit(/.npmrc)"]}}`})
	steps = []agenttest.Step{
		agent.write(".envrc"), agent.write(".npmrc"), agenttest.Shell("echo a >.npmrc"), agent.write(s.path("repo", "stray")),
		agenttest.Shell("ln -s src asked && git commit --allow-empty -qm Link"), writeStory, commitStory, claimStory,
	}

	s.scrum(t, 0, "Print US-1")

	repo := gittest.Open(t, s.path("repo"))
	landed := repo.Git("diff", "--name-only", "main", "scrum/sprint-1-close", "--", ":!sprints")
	if stray := repo.Git("status", "--porcelain"); landed != "src/US-1.sh\ntests/US-1_test.sh" || stray != "" {
		t.Errorf("landed %q, and left %q in the checkout", landed, stray)
	}
}

func TestRealRefusedCommitStopsTheSprint(t *testing.T) {
	t.Parallel()
	rules := map[config.CLI]gittest.Files{
		config.Claude:   {"settings.json": `{"permissions": {"deny": ["Bash(git commit:*)"]}}`},
		config.Codex:    {"rules/own.rules": `prefix_rule(pattern=["git", "commit"], decision="prompt")`},
		config.Gemini:   {"policies/own.toml": "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = \"git commit\"\ndecision = \"ask_user\"\npriority = 100\n"},
		config.OpenCode: {"opencode.jsonc": `{"permission": {"bash": {"git commit *": "deny"}}}`},
	}
	for _, agent := range realAgents[:4] {
		t.Run(agent.name, func(t *testing.T) {
			steps := []agenttest.Step{writeStory, commitStory, claimStory}
			s := agent.implementing(t, &steps)
			gittest.Write(t, agent.settingsDir(s), rules[agent.cli])

			stdout, stderr := s.scrum(t, 1, "Print US-1")

			if !strings.Contains(stdout, agent.name+" refused the command that commits the story") || strings.Count(stderr, "was refused a tool call") != 1 {
				t.Fatalf("it stopped with:\n%s\n%s", stdout, stderr)
			}

			for name := range rules[agent.cli] {
				if err := os.Remove(filepath.Join(agent.settingsDir(s), name)); err != nil {
					t.Fatal(err)
				}
			}
			s.scrum(t, 0, "resume")
			if status, _ := s.scrum(t, 0, "status", "--json"); !strings.Contains(status, `"attempts": 1`) {
				t.Errorf("the refusal cost an attempt:\n%s", status)
			}
		})
	}
}

func TestRealClaudeWithoutHooksSaysWhyItCannotWrite(t *testing.T) {
	agent := realAgents[0]
	steps := []agenttest.Step{agent.write(".npmrc"), agenttest.Say("I may not write .npmrc.\nRESULT_implementer-US-1=PARTIAL")}
	s := agent.implementing(t, &steps)
	gittest.Write(t, agent.settingsDir(s), gittest.Files{"settings.json": `{"disableAllHooks": true}`})

	stdout, stderr := s.scrum(t, 1, "Print US-1")

	if !strings.Contains(stdout, "remove disableAllHooks") || strings.Count(stderr, "was refused a tool call") != 1 {
		t.Errorf("it stopped with:\n%s\n%s", stdout, stderr)
	}
}

func TestRealGeminiWritesABuildFileOnlyOverACP(t *testing.T) {
	t.Parallel()
	headless, acp := realAgents[2], realAgents[4]
	t.Run(headless.name, func(t *testing.T) {
		steps := []agenttest.Step{headless.write("Dockerfile"), agenttest.Say("I may not write it.\nRESULT_implementer-US-1=PARTIAL")}
		s := headless.implementing(t, &steps)
		if stdout, _ := s.scrum(t, 1, "Print US-1"); !strings.Contains(stdout, "refused to write Dockerfile") || !strings.Contains(stdout, acp.definition) {
			t.Errorf("it stopped with:\n%s", stdout)
		}
	})
	t.Run(acp.name, func(t *testing.T) {
		steps := []agenttest.Step{acp.write("Dockerfile"), writeStory, commitStory, claimStory}
		s := acp.implementing(t, &steps)
		s.scrum(t, 0, "Print US-1")
		if got := gittest.Open(t, s.path("repo")).Git("show", "scrum/sprint-1-close:Dockerfile"); got != "# ours" {
			t.Errorf("the file holds %q", got)
		}
	})
}
