// Package agenttest lets tests run the real Claude Code against a scripted
// model on loopback.
package agenttest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
	"time"
)

// What the model bills for each reply.
const (
	InputTokens      = 1000
	CacheWriteTokens = 200
	CacheReadTokens  = 400
	OutputTokens     = 50
)

// Script decides the model's next step. It is called from many goroutines at once.
type Script func(Conversation) Step

// Step is one answer of the model. The functions that return one are its kinds.
type Step struct {
	text   string
	tool   string
	input  any
	status int
	wait   time.Duration
}

// Say ends the turn with a final text.
func Say(text string) Step { return Step{text: text} }

// Shell asks for a shell command to be run.
func Shell(command string) Step {
	return Use(shellTool, map[string]string{"command": command})
}

// Use calls any tool. The input is sent as JSON.
func Use(tool string, input any) Step { return Step{tool: tool, input: input} }

// Fail answers with an HTTP error, and with Retry-After unless that is zero.
func Fail(status int, retryAfter time.Duration) Step { return Step{status: status, wait: retryAfter} }

// Model is a server that speaks the Anthropic Messages API. It keeps no state,
// and so serves any number of conversations.
type Model struct {
	URL string

	tb      testing.TB
	script  Script
	replies atomic.Int64
}

// NewModel starts a model that lasts until the test ends.
func NewModel(tb testing.TB, script Script) *Model {
	tb.Helper()
	m := &Model{tb: tb, script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", m.answer)
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

func (m *Model) answer(w http.ResponseWriter, r *http.Request) {
	var req request
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// The CLI's side requests, such as for a title, offer no tools.
	step := Say("Untitled")
	if len(req.Tools) > 0 {
		step = m.script(req.conversation())
	}
	if step.status != 0 {
		refuse(w, step)
		return
	}
	if err := reply(w, req, strconv.FormatInt(m.replies.Add(1), 10), step); err != nil {
		m.tb.Errorf("encode the input of %s: %v", step.tool, err)
	}
}
