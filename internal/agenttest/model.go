// Package agenttest lets tests run the real agent CLIs against a scripted model
// on loopback. It serves this module's own tests.
package agenttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// What the model bills for each reply. An API that has no cache writes counts them as input.
const (
	InputTokens      = 1000
	CacheWriteTokens = 200
	CacheReadTokens  = 400
	OutputTokens     = 50
	// reasoningTokens are part of the output.
	reasoningTokens = 10
	promptTokens    = InputTokens + CacheWriteTokens + CacheReadTokens
)

// USDPerReply is what a CLI that knows prices charges for those tokens.
const USDPerReply = 0.00608

// Script decides the model's next step. It is called from many goroutines at once.
type Script func(Conversation) Step

// Step is one answer of the model. The functions that return one are its kinds.
type Step struct {
	text    string
	command string
	tool    string
	input   any
	status  int
	wait    time.Duration
	usedUp  bool
	cut     bool
}

// Say ends the turn with a final text.
func Say(text string) Step { return Step{text: text} }

// Shell asks for a shell command to be run, with whatever tool the CLI has for that.
func Shell(command string) Step { return Step{command: command} }

// Use calls any tool. The input is sent as JSON.
func Use(tool string, input any) Step { return Step{tool: tool, input: input} }

// Fail answers with an HTTP error, and with Retry-After unless that is zero.
func Fail(status int, retryAfter time.Duration) Step { return Step{status: status, wait: retryAfter} }

// UsedUp answers that the plan has nothing left until it renews.
func UsedUp(renewsIn time.Duration) Step {
	return Step{status: http.StatusTooManyRequests, wait: renewsIn, usedUp: true}
}

// Cut begins an answer and drops the connection.
func Cut() Step { return Step{text: "Half of an", cut: true} }

// exchange is a request in one provider's API, which it can answer.
type exchange interface {
	conversation() Conversation
	// offersTools is false for a CLI's side requests, such as for a title.
	offersTools() bool
	shell(command string) Step
	// reply writes the step as the events of a stream.
	reply(out *stream, id string, step Step)
	errorBody(header http.Header, step Step) (body string)
}

// model is a server that speaks the APIs of Anthropic, OpenAI and Google. It
// keeps no state, and so serves any number of conversations.
type model struct {
	script  Script
	replies atomic.Int64
}

// serveModel starts a model that lasts until the test ends, and returns its URL.
func serveModel(tb testing.TB, script Script) string {
	tb.Helper()
	m := &model{script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", func(w http.ResponseWriter, r *http.Request) { m.answer(w, r, &anthropicRequest{}) })
	mux.HandleFunc("POST /v1/responses", func(w http.ResponseWriter, r *http.Request) { m.answer(w, r, &openAIRequest{}) })
	mux.HandleFunc("POST /v1beta/models/{call}", func(w http.ResponseWriter, r *http.Request) {
		m.answer(w, r, &googleRequest{call: r.PathValue("call")})
	})
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	return server.URL
}

func (m *model) answer(w http.ResponseWriter, r *http.Request, req exchange) {
	var request strings.Builder
	if err := json.NewDecoder(io.TeeReader(r.Body, &request)).Decode(req); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	step := Say("Untitled")
	if req.offersTools() {
		conversation := req.conversation()
		conversation.Request = request.String()
		step = m.script(conversation)
	}
	if step.command != "" {
		step = req.shell(step.command)
	}
	w.Header().Set("Content-Type", "application/json")
	if step.status == 0 {
		req.reply(&stream{w, step.cut}, strconv.FormatInt(m.replies.Add(1), 10), step)
		return
	}
	if step.wait > 0 && !step.usedUp {
		w.Header().Set("Retry-After", strconv.Itoa(int(step.wait.Seconds())))
	}
	body := req.errorBody(w.Header(), step)
	w.WriteHeader(step.status)
	_, _ = io.WriteString(w, body)
}

// stream writes server-sent events.
type stream struct {
	http.ResponseWriter
	cut bool
}

func (s *stream) send(kind, data string) {
	s.Header().Set("Content-Type", "text/event-stream")
	if kind != "" {
		fmt.Fprintf(s, "event: %s\n", kind)
	}
	fmt.Fprintf(s, "data: %s\n\n", data)
}

// dropIfCut drops the connection if the step is cut.
func (s *stream) dropIfCut() {
	if s.cut {
		_ = http.NewResponseController(s.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
}

// encode panics at a value that has no JSON form, which is the script's mistake.
func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// Conversation is what the model has received.
type Conversation struct {
	// Model and Effort are those that the CLI asked for.
	Model, Effort string
	// First and Latest are the user's prompts. They differ after a resume.
	First, Latest string
	// Results are the outputs of the tools that were called since the latest prompt.
	// Some CLIs wrap a command's in text of their own.
	Results []string
	// Request is all that the CLI sent, as JSON: its own prompt and tools too.
	Request string
}

// preamble matches what a CLI tells the model by itself, in a user message.
var preamble = regexp.MustCompile(`^\s*(<[a-z_-]+>|# AGENTS\.md)`)

// addUserMessage records the texts of one user message.
func (c *Conversation) addUserMessage(texts []string) {
	var own []string
	for _, text := range texts {
		if text != "" && !preamble.MatchString(text) {
			own = append(own, text)
		}
	}
	if prompt := strings.TrimSpace(strings.Join(own, "\n")); prompt != "" {
		c.First, c.Latest, c.Results = cmp.Or(c.First, prompt), prompt, nil
	}
}

// Steps takes each step in turn, and then reports what the last tool said.
func Steps(list ...Step) Script {
	return func(c Conversation) Step {
		if len(c.Results) < len(list) {
			return list[len(c.Results)]
		}
		return Say(c.Results[len(list)-1])
	}
}
