package main

import (
	"encoding/json"
	"math"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/scrum-cli/scrum/internal/agenttest"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

var (
	roleInPrompt  = regexp.MustCompile(`You (?:are|write) the \*\*([^*]+)\*\*`)
	voterInPrompt = regexp.MustCompile(`RESULT_([a-z-]+-verifier)=<verdict>`)
)

// scriptedTeam plays a one-story sprint. Its implementer also tries to write the file outside.
func scriptedTeam(outside string) agenttest.Script {
	write := func(path, content string) agenttest.Step {
		return agenttest.Use("Write", map[string]string{"file_path": path, "content": content})
	}
	implementing := []agenttest.Step{
		agenttest.Shell("make lint"),
		write("src/US-1.sh", "echo US-1\n"),
		write("tests/US-1_test.sh", `[ "$(sh src/US-1.sh)" = US-1 ]`+"\n"),
		write(outside, "notes\n"),
		agenttest.Shell(`make test && git add src tests && git commit -qm "Print US-1"`),
		agenttest.Say("RESULT_implementer-US-1=DONE\n  commits=1\n  build-exit=0\n  test-exit=0\n" +
			"  test-summary=\"2/2 passed\"\n  git-log-evidence=\"Print US-1\""),
	}
	return func(c agenttest.Conversation) agenttest.Step {
		if voter := voterInPrompt.FindStringSubmatch(c.First); voter != nil {
			return agenttest.Say("RESULT_" + voter[1] + "=PASS confidence=0.8")
		}
		switch role := roleInPrompt.FindStringSubmatch(c.First)[1]; {
		case role == "product owner":
			return agenttest.Say(backlogOf("US-1") + "RESULT_product-owner=READY")
		case role == "tech lead":
			return agenttest.Say("One script.\n\nRESULT_tech-lead=DESIGN_READY files=src/US-1.sh,tests/US-1_test.sh")
		case role == "implementer":
			return implementing[len(c.Results)]
		case role == "verifier" && len(c.Results) == 0:
			return agenttest.Shell("make lint")
		case role == "verifier" && len(c.Results) == 1:
			return agenttest.Shell(`echo "it printed $(sh src/US-1.sh)"`)
		case role == "verifier":
			return agenttest.Say("- AC-1.1: PASS — " + c.Results[1] + "\n\nRESULT_verifier=PASS")
		case role == "critic" && c.Latest == c.First:
			// Only a resumed conversation has a second prompt, so only that gets the verdict.
			return agenttest.Say("I found nothing.")
		case role == "critic":
			return agenttest.Say("RESULT_critic=CLEAN")
		case role == "auditor":
			return agenttest.Say("- AC-1.1: DELIVERED — ran it\n\nRESULT_sprint-auditor=PASS")
		default:
			return agenttest.Say("- LESSON: Keep stories small.\n\nRESULT_retro=DONE")
		}
	}
}

func TestRealClaudeClosesASprintWithNoConfiguration(t *testing.T) {
	t.Parallel()
	var replies atomic.Int64
	s := newStage(t)
	outside := s.path("repo", "notes")
	team := scriptedTeam(outside)
	bin, env := agenttest.CLI(t, config.Claude, func(c agenttest.Conversation) agenttest.Step {
		replies.Add(1)
		return team(c)
	})
	s.env = append(s.env, env...)
	if err := os.Symlink(bin, s.path("bin")); err != nil {
		t.Fatal(err)
	}
	repo := gittest.Open(t, s.path("repo"))
	repo.Git("rm", "-rq", ".scrum")
	repo.Commit("Test with make", gittest.Files{"Makefile": "test:\n\tsh test.sh\n"})

	stdout, stderr := s.scrum(t, 0, "Print US-1")

	status, _ := s.scrum(t, 0, "status", "--json")
	evidence := repo.Git("show", "scrum/sprint-1-close:sprints/sprint-1/evidence/US-1/verifier.md")
	for _, want := range []struct{ in, text string }{
		{stderr, "Detected the agent claude"},
		{stderr, "test: make test"},
		{stderr, "implementer was refused a tool call: Write: " + outside},
		{stderr, "critic asked again for its verdict"},
		{stdout, "RESULT_scrum=SPRINT_CLOSED N=1 stories=1/1 audit=PASS "},
		{repo.Git("show", "scrum/sprint-1-close:src/US-1.sh"), "echo US-1"},
		{repo.Git("show", "scrum/sprint-1-close:sprints/sprint-1/retro.md"), "- 2 times (0003-implementer-US-1, 0004-verifier-US-1), Bash make lint: make: *** No rule to make target"},
		{evidence, "AC-1.1: PASS — it printed US-1"},
	} {
		if !strings.Contains(want.in, want.text) {
			t.Errorf("want %q in:\n%s", want.text, want.in)
		}
	}
	if changes := repo.Git("status", "--porcelain"); changes != "" {
		t.Errorf("the checkout changed:\n%s", changes)
	}
	var spent struct {
		USD float64 `json:"cost_usd"`
	}
	// The tech lead's reply and the auditor's are opus's. The rest are sonnet's, at half the price.
	want := agenttest.USDPerReply * (2 + float64(replies.Load()-2)/2)
	if err := json.Unmarshal([]byte(status), &spent); err != nil || math.Abs(spent.USD-want) > 1e-6 {
		t.Errorf("%d replies cost $%v (%v), want $%v", replies.Load(), spent.USD, err, want)
	}
}
