package agents_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func request(t *testing.T) call.Request {
	return call.Request{
		Sprint: "sprint-3", Story: "US-1", Role: roles.Verifier, Prompt: "Verify the story.",
		Dir: t.TempDir(), Env: os.Environ(), CallDir: filepath.Join(t.TempDir(), "call"), Timeout: 2 * time.Minute,
	}
}

// run calls an agent, and checks that a later driver would collect the same reply.
func run(ctx context.Context, t *testing.T, agent config.Agent, req call.Request) calls.Reply {
	t.Helper()
	reply, err := agents.Run(ctx, agent, req)
	if err != nil {
		t.Fatal(err)
	}
	collected, err := agents.Collect(t.Context(), agent, req)
	if diff := cmp.Diff(reply, collected); err != nil || diff != "" {
		t.Errorf("Collect: %v (-run +collected):\n%s", err, diff)
	}
	return reply
}

// untilReady returns a context that ends when the agent has made the file "ready".
func untilReady(t *testing.T, req call.Request) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(filepath.Join(req.Dir, "ready")); err == nil {
				return
			}
		}
	}()
	return ctx
}

func wantOutcome(t *testing.T, reply calls.Reply, outcome calls.Outcome, detail string) {
	t.Helper()
	if reply.Outcome != outcome || !strings.Contains(reply.Detail, detail) {
		t.Fatalf("reply = %s (%s), want %s (%s)", reply.Outcome, reply.Detail, outcome, detail)
	}
}
