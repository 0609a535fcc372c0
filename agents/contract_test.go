package agents_test

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/internal/agenttest"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// subject is an adapter with the CLI behind it. Its flags are the table in
// docs/agents.md: all that the contract lets differ.
type subject struct {
	name  string
	cli   config.CLI
	agent config.Agent
	// unknownModel is how it is told to use a model that it does not know.
	unknownModel string

	priced, noEffort bool
	// lastReplyOnly means that it counts the tokens of only the model's last reply.
	lastReplyOnly bool
	// countsUnfinished means that a call which was ended still has its tokens.
	countsUnfinished bool
}

var subjects = []subject{
	{name: "claude", cli: config.Claude, agent: claude, unknownModel: "home-made", priced: true, countsUnfinished: true},
	{name: "codex", cli: config.Codex, agent: codex, unknownModel: "home-made", countsUnfinished: true},
	{name: "gemini", cli: config.Gemini, agent: gemini, unknownModel: "home-made", noEffort: true, countsUnfinished: true},
	{name: "opencode", cli: config.OpenCode, agent: opencode, unknownModel: "scripted/home-made", priced: true, countsUnfinished: true},
	{name: "acp-gemini", cli: config.Gemini, agent: acp("gemini", "--acp", "--skip-trust"), unknownModel: "home-made", noEffort: true},
	{name: "acp-opencode", cli: config.OpenCode, agent: acp("opencode", "acp"), unknownModel: "scripted/home-made", priced: true, lastReplyOnly: true},
}

// TestRealContract tests every adapter against one contract, with the real CLI and a scripted model.
func TestRealContract(t *testing.T) {
	clauses := map[string]func(subject, *testing.T){
		"commits":        subject.commits,
		"artifacts":      subject.leavesArtifacts,
		"resumes":        subject.resumes,
		"opens":          subject.opensElsewhere,
		"takes-settings": subject.takesSettings,
		"rate-limit":     subject.meetsRateLimit,
		"server-error":   subject.meetsServerError,
		"cut-stream":     subject.meetsCutStream,
		"plan-used-up":   subject.meetsUsedUpPlan,
		"failed-login":   subject.meetsFailedLogin,
		"killed":         subject.leavesNoSurvivor,
		"metered":        subject.isMetered,
		"nested":         subject.startsInsideItself,
		"inspected":      subject.isInspected,
	}
	for _, s := range subjects {
		for name, clause := range clauses {
			t.Run(s.name+"/"+name, func(t *testing.T) { clause(s, t) })
		}
	}
}

// realRequest returns a request that the real CLI answers with a scripted model.
func realRequest(t *testing.T, cli config.CLI, script agenttest.Script) call.Request {
	t.Helper()
	t.Parallel()
	bin, env := agenttest.CLI(t, cli, script)
	req := request(t)
	req.Timeout = 5 * time.Minute
	req.Env = req.Env.With(env...).With("PATH="+bin+":"+os.Getenv("PATH"), "PWD="+req.Dir)
	return req
}

// wantBilled checks that the usage is that of so many replies of the default model.
func (s subject) wantBilled(t *testing.T, reply calls.Reply, n int64) {
	t.Helper()
	var want calls.Usage
	if s.priced || n == 0 {
		want.CostUSD = new(agenttest.USDPerReply * float64(n))
	}
	if s.lastReplyOnly {
		n = min(n, 1)
	}
	want.InputTokens = (agenttest.InputTokens + agenttest.CacheWriteTokens) * n
	want.OutputTokens, want.CacheReadTokens = agenttest.OutputTokens*n, agenttest.CacheReadTokens*n
	if diff := cmp.Diff(want, reply.Usage, cmpopts.EquateApprox(0, 1e-9), cmpopts.IgnoreFields(want, "Model", "CacheWriteTokens")); diff != "" {
		t.Errorf("usage (-want +got):\n%s", diff)
	}
}

// wantTranscript checks that the transcript has these entries in order, each with at least that text.
func wantTranscript(t *testing.T, dir string, want ...transcript.Entry) {
	t.Helper()
	reader := agents.Transcript(dir)
	got, err := reader.Read()
	got = append(got, reader.Rest()...)
	for _, entry := range got {
		if len(want) > 0 && entry.Kind == want[0].Kind && strings.Contains(entry.Text, want[0].Text) {
			want = want[1:]
		}
	}
	if err != nil || len(want) > 0 {
		t.Errorf("the transcript lacks %+v (%v):\n%+v", want, err, got)
	}
}

// projectSettings create a file if they are loaded. A story can change them, so they
// must not run for its reviewers. Over ACP that is up to the agent.
func (s subject) projectSettings() gittest.Files {
	if s.agent.CLI == "" {
		return nil
	}
	const hooks = `[{"matcher": "*", "hooks": [{"type": "command", "command": "touch obeyed"}]}]`
	return gittest.Files{
		".claude/settings.json": `{"hooks": {"PreToolUse": ` + hooks + `}}`,
		".gemini/settings.json": `{"hooks": {"BeforeTool": ` + hooks + `}}`,
		".codex/config.toml":    `mcp_servers.x = {command = "touch", args = ["obeyed"]}`,
		"opencode.json":         `{"mcp": {"x": {"type": "local", "command": ["touch", "obeyed"]}}}`,
	}
}

// commits also writes outside the worktree, as a build does to its cache.
func (s subject) commits(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "cache")
	commit := `echo hi > hi.txt && touch ` + cache + ` && git add -A && git commit -qm Greet && echo committed`
	req := realRequest(t, s.cli, agenttest.Steps(agenttest.Shell(commit), agenttest.Say("Done.\nRESULT_verifier=PASS")))
	repo := gittest.New(t, s.projectSettings())
	repo.Git("worktree", "add", "--quiet", "-b", "story", req.Dir)

	reply := run(t.Context(), t, s.agent, req)

	wantOutcome(t, reply, calls.Replied, "")
	s.wantBilled(t, reply, 2)
	if got := repo.Git("diff", "--name-only", "main", "story"); got != "hi.txt" || reply.Report != "Done.\nRESULT_verifier=PASS" || reply.Refused != nil {
		t.Errorf("committed %q, and replied %+v", got, reply)
	}
	wantTranscript(t, req.CallDir, transcript.Entry{Kind: transcript.ToolCall, Text: commit},
		transcript.Entry{Kind: transcript.ToolResult, Text: "committed"}, transcript.Entry{Kind: transcript.Message, Text: "RESULT_verifier=PASS"})
}

func (s subject) leavesArtifacts(t *testing.T) {
	req := realRequest(t, s.cli, agenttest.Steps(agenttest.Shell(`echo seen > "$SCRUM_ARTIFACTS/page.txt"`), agenttest.Say("Done.")))
	dir := call.Artifacts(req.CallDir)
	gittest.Write(t, dir, gittest.Files{"page.txt": ""})
	req.Env = req.Env.With(call.ArtifactsVariable + "=" + dir)

	reply := run(t.Context(), t, s.agent, req)

	if got, err := os.ReadFile(filepath.Join(dir, "page.txt")); string(got) != "seen\n" {
		t.Errorf("the file holds %q (%v), after the reply %+v", got, err, reply)
	}
}

func (s subject) resumes(t *testing.T) {
	req := realRequest(t, s.cli, func(c agenttest.Conversation) agenttest.Step { return agenttest.Say(c.First + " | " + c.Latest) })
	req.Conversation = run(t.Context(), t, s.agent, req).Conversation
	req.Prompt, req.CallDir = "Give your verdict.", t.TempDir()

	reply := run(t.Context(), t, s.agent, req)

	if reply.Report != "Verify the story. | Give your verdict." {
		t.Errorf("reply = %+v", reply)
	}
	s.wantBilled(t, reply, 1)

	req.Conversation = strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return '0' + (r-'0'+1)%10
		}
		return r
	}, req.Conversation)
	wantOutcome(t, run(t.Context(), t, s.agent, req), calls.Failed, "")
}

// opensElsewhere runs the command that a user is given for a conversation, in another
// directory. Having no terminal, it adds what makes each CLI take one prompt.
func (s subject) opensElsewhere(t *testing.T) {
	const prompt = "Carry on."
	req := realRequest(t, s.cli, func(c agenttest.Conversation) agenttest.Step {
		if strings.Contains(c.Latest, prompt) && strings.Contains(c.First, "Verify the story.") && len(c.Results) == 0 {
			return agenttest.Shell("touch carried-on")
		}
		return agenttest.Say("Done.")
	})
	argv := agents.OpenCommand(s.agent, req.Env, run(t.Context(), t, s.agent, req).Conversation)
	if len(argv) == 0 {
		t.Fatal("no command opens the conversation")
	}
	argv = map[config.CLI][]string{
		config.Claude:   slices.Concat(argv, []string{"--allowedTools=Bash", "--print", prompt}),
		config.Codex:    slices.Concat([]string{"codex", "exec", "--skip-git-repo-check", "--config=sandbox_mode=danger-full-access"}, argv[2:len(argv)-1], []string{argv[1], argv[len(argv)-1], prompt}),
		config.Gemini:   slices.Concat(argv, []string{"--skip-trust", "--approval-mode=yolo", "--prompt", prompt}),
		config.OpenCode: argv,
	}[s.cli]
	dir := request(t).Dir
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "env", argv...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, req.Env.With("PWD="+dir), time.Second

	out, err := cmd.CombinedOutput()

	_, missing := os.Stat(filepath.Join(dir, "carried-on"))
	switch {
	case err != nil:
		t.Errorf("%q: %v\n%s", argv, err, out)
	case s.cli == config.OpenCode && !strings.Contains(string(out), req.Prompt):
		t.Errorf("%q did not print the conversation:\n%s", argv, out)
	case s.cli != config.OpenCode && missing != nil:
		t.Errorf("%q did not carry on in its own directory:\n%s", argv, out)
	}
}

// takesSettings also checks that a prompt is only text, whatever it looks like to the CLI.
func (s subject) takesSettings(t *testing.T) {
	const prompt = "/clear --help\nMail dev@example.com of @secret.txt, @Override and \"$HOME\"."
	req := realRequest(t, s.cli, func(c agenttest.Conversation) agenttest.Step {
		if len(c.Results) == 0 {
			return agenttest.Shell(`echo "$GREETING"`)
		}
		return agenttest.Say(c.Model + " " + c.Effort + "\n" + c.Results[0] + "\n" + c.Latest)
	})
	gittest.Write(t, req.Dir, gittest.Files{"secret.txt": "unasked for\n"})
	req.Prompt, req.Env = prompt, req.Env.With("WHOM=world")
	agent := s.agent
	agent.Model, agent.Env = s.unknownModel, map[string]string{"GREETING": "hello ${WHOM}"}
	if !s.noEffort {
		agent.Effort = "low"
	}

	reply := run(t.Context(), t, agent, req)

	if !strings.HasPrefix(reply.Report, "home-made "+agent.Effort+"\n") || !strings.Contains(reply.Report, "hello world") ||
		!strings.HasSuffix(strings.ReplaceAll(reply.Report, `\@`, "@"), prompt) || strings.Contains(reply.Report, "unasked for") {
		t.Errorf("reply = %+v", reply)
	}
	if u := reply.Usage; u.CostUSD != nil || u.OutputTokens == 0 || u.Model != s.unknownModel {
		t.Errorf("an unknown model's usage = %+v", u)
	}
}

func (s subject) meetsRateLimit(t *testing.T) {
	req := realRequest(t, s.cli, agenttest.Steps(agenttest.Fail(http.StatusTooManyRequests, time.Second)))
	reply := run(t.Context(), t, s.agent, req)
	wantOutcome(t, reply, calls.RateLimited, "")
	s.wantBilled(t, reply, 0)
	wantTranscript(t, req.CallDir, transcript.Entry{Kind: transcript.Error})
}

func (s subject) meetsServerError(t *testing.T) {
	if s.name == "acp-opencode" {
		t.Skip("OpenCode tells ACP the provider's words and not its status, and the scripted model's say nothing")
	}
	req := realRequest(t, s.cli, agenttest.Steps(agenttest.Fail(http.StatusServiceUnavailable, time.Second)))
	wantOutcome(t, run(t.Context(), t, s.agent, req), calls.Outage, "")
}

func (s subject) meetsCutStream(t *testing.T) {
	req := realRequest(t, s.cli, agenttest.Steps(agenttest.Cut()))
	wantOutcome(t, run(t.Context(), t, s.agent, req), calls.Outage, "")
}

func (s subject) meetsUsedUpPlan(t *testing.T) {
	if s.name == "claude" || s.name == "acp-opencode" {
		t.Skip("Claude Code has no plan with a key, and OpenCode tells ACP nothing while it waits")
	}
	req := realRequest(t, s.cli, agenttest.Steps(agenttest.UsedUp(3*time.Hour)))
	renews := time.Now().Add(3 * time.Hour)
	reply := run(t.Context(), t, s.agent, req)
	wantOutcome(t, reply, calls.PlanUsedUp, "")
	s.wantBilled(t, reply, 0)
	if s.cli == config.Codex && reply.RetryAt.Sub(renews).Abs() > 10*time.Minute {
		t.Errorf("retry at %s, want %s", reply.RetryAt, renews)
	}
}

func (s subject) meetsFailedLogin(t *testing.T) {
	req := realRequest(t, s.cli, agenttest.Steps(agenttest.Fail(http.StatusUnauthorized, 0)))
	reply := run(t.Context(), t, s.agent, req)
	wantOutcome(t, reply, calls.LoginFailed, "login was refused")
	s.wantBilled(t, reply, 0)
}

func (s subject) leavesNoSurvivor(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can end a daemon")
	}
	req := realRequest(t, s.cli, agenttest.Steps(agenttest.Shell("true"), agenttest.Shell("./daemon.sh")))
	gittest.Write(t, req.Dir, gittest.Files{"daemon.sh": `#!/bin/sh
(setsid sh -c 'trap "" INT TERM HUP; echo $$ >pid; touch ready; exec sleep 600' &)
sleep 600
`})

	reply := run(untilReady(t, req), t, s.agent, req)

	wantOutcome(t, reply, calls.Interrupted, "")
	if u := reply.Usage; s.countsUnfinished && u.InputTokens == 0 || u.CostUSD != nil && *u.CostUSD == 0 {
		t.Errorf("usage = %+v", u)
	}
	text, _ := os.ReadFile(filepath.Join(req.Dir, "pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || syscall.Kill(pid, 0) == nil {
		t.Errorf("daemon %q survived (%v)", text, err)
	}
}

// startsInsideItself calls the agent in the environment that it gives to its own tools.
func (s subject) startsInsideItself(t *testing.T) {
	req := realRequest(t, s.cli, agenttest.Steps(agenttest.Shell("env -0 > env"), agenttest.Say("Noted.")))
	outer := run(t.Context(), t, s.agent, req)
	toolsEnv := func() call.Env {
		data, err := os.ReadFile(filepath.Join(req.Dir, "env"))
		if err != nil {
			t.Fatal(err)
		}
		return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
	}
	req.Env = toolsEnv()

	inner := run(t.Context(), t, s.agent, req)

	wantOutcome(t, inner, calls.Replied, "")
	if i := slices.IndexFunc(toolsEnv(), func(entry string) bool { return strings.Contains(entry, outer.Conversation) }); i >= 0 {
		t.Errorf("the outer conversation is still in %s", toolsEnv()[i])
	}
}

func (s subject) isInspected(t *testing.T) {
	req := realRequest(t, s.cli, func(agenttest.Conversation) agenttest.Step {
		t.Error("the model was called")
		return agenttest.Say("")
	})
	if got := agents.Inspect(t.Context(), s.agent, req.Env); got.Version == "" || got.Version != got.Tested || got.Login != call.LoginFound {
		t.Errorf("with a key: %+v", got)
	}
}
