// Package acp adapts any agent that speaks the Agent Client Protocol.
//
// The driver runs the conversation, and the reply is read from the agent's side of
// it, which is its stdout.
package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Agent is a program that speaks the protocol on its stdin and stdout.
type Agent config.Agent

// errorPath holds why the client gave up, if the agent's output does not show it.
func errorPath(dir string) string { return filepath.Join(dir, "fault") }

// Prepare says how to start a call.
func (a Agent) Prepare(req call.Request) (process.Spec, error) {
	return process.Spec{
		Argv: a.ACP, Env: req.Env, Watch: newStream(req, a.Model),
		// The program gets the prompt in the conversation. This keeps it in the directory.
		Stdin: req.Prompt,
		Converse: func(stdin io.Writer, stdout io.Reader) {
			if reason := a.converse(req, stdin, stdout); reason != "" {
				_ = os.WriteFile(errorPath(req.CallDir), []byte(reason), 0o600) // Without it, the call fails with less detail.
			}
		},
	}, os.RemoveAll(errorPath(req.CallDir))
}

// Read reads a call's directory. The Outcome is empty if the stream has no result.
// The reply names a conversation only if the agent can resume it.
func (a Agent) Read(req call.Request, _ process.Exit) (calls.Reply, error) {
	s := newStream(req, a.Model)
	if err := s.Replay(process.StdoutPath(req.CallDir)); err != nil {
		return calls.Reply{}, err
	}
	name := filepath.Base(a.ACP[0])
	reply := s.reply(name)
	if reason, err := os.ReadFile(errorPath(req.CallDir)); err == nil {
		reply.Outcome = calls.Failed
		reply.Detail = name + " " + string(reason)
		reply.Usage.CostUSD = new(0.0)
	}
	return reply, nil
}

// unsupportedError is a feature that an agent lacks. Its text follows the agent's name.
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }

// converse gives the agent one prompt. Any error other than an unsupportedError
// shows in the stream or the exit.
func (a Agent) converse(req call.Request, stdin io.Writer, stdout io.Reader) unsupportedError {
	answers := withoutNotifications(stdout)
	defer answers.Close()
	c := client{sdk.NewConnection(serve, stdin, answers)}
	c.SetLogger(slog.New(slog.DiscardHandler))
	f, _ := errors.AsType[unsupportedError](c.prompt(a, req))
	return f
}

// withoutNotifications passes on only requests and responses to the connection. A
// burst of updates would overflow its queue, and a tool's long output its buffer.
func withoutNotifications(stdout io.Reader) io.ReadCloser {
	reader, writer := io.Pipe()
	lines := events.Lines{Handle: func(line []byte) {
		if m, _ := events.Decode[struct{ ID json.RawMessage }](line); m.ID != nil {
			_, _ = writer.Write(line) // It fails only after the reader has closed.
		}
	}}
	go func() {
		_, err := io.Copy(&lines, stdout)
		writer.CloseWithError(err)
	}()
	return reader
}

// serve answers the agent's requests. The client offers no files and no
// terminal, so the agent uses its own, and only asks for permission.
func serve(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	ask, _ := events.Decode[struct{ Options []sdk.PermissionOption }](params)
	if i := allowOnceIndex(ask.Options); i >= 0 {
		return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(ask.Options[i].OptionId)}, nil
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
}

// allowOnceIndex finds the option that allows a call once. An "always allow" could
// be saved in the user's settings.
func allowOnceIndex(options []sdk.PermissionOption) int {
	return slices.IndexFunc(options, func(o sdk.PermissionOption) bool { return o.Kind == sdk.PermissionOptionKindAllowOnce })
}

type client struct{ *sdk.Connection }

// ask needs no deadline: the connection ends with the program, which has one.
func (c client) ask(method string, params any) (result, error) {
	answer, err := sdk.SendRequest[json.RawMessage](c.Connection, context.Background(), method, params)
	r, _ := events.Decode[result](answer)
	return r, err
}

func (c client) prompt(a Agent, req call.Request) error {
	initialized, err := c.ask(sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err != nil {
		return err
	}
	if initialized.ProtocolVersion != sdk.ProtocolVersionNumber {
		return unsupportedError(fmt.Sprintf("speaks version %d of the Agent Client Protocol, and scrum speaks %d", initialized.ProtocolVersion, sdk.ProtocolVersionNumber))
	}
	session, err := c.open(initialized.Capabilities, req)
	if err == nil && a.Model != "" {
		err = c.chooseModel(&session, a.Model)
	}
	if err == nil && a.Effort != "" {
		err = c.choose(&session, sdk.SessionConfigOptionCategoryThoughtLevel, "effort", a.Effort)
	}
	if err == nil {
		_, err = c.ask(sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: session.SessionID, Prompt: []sdk.ContentBlock{sdk.TextBlock(adapter.Task(req))}})
	}
	return err
}

func (c client) open(caps capabilities, req call.Request) (session result, err error) {
	id := parseConversationID(req.Conversation).session
	none := []sdk.McpServer{}
	switch {
	case id == "":
		return c.ask(sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: req.Dir, McpServers: none})
	case caps.Session.Resume != nil:
		session, err = c.ask(sdk.AgentMethodSessionResume, sdk.ResumeSessionRequest{SessionId: id, Cwd: req.Dir})
	default:
		session, err = c.ask(sdk.AgentMethodSessionLoad, sdk.LoadSessionRequest{SessionId: id, Cwd: req.Dir, McpServers: none})
	}
	session.SessionID = id
	return session, err
}

// methodSetModel came before configuration options, and some agents have only that.
const methodSetModel = "session/set_model"

func (c client) chooseModel(session *result, model string) error {
	if _, ok := session.option(sdk.SessionConfigOptionCategoryModel); ok || session.Models.Current == "" {
		return c.choose(session, sdk.SessionConfigOptionCategoryModel, "model", model)
	}
	_, err := c.ask(methodSetModel, map[string]string{"sessionId": string(session.SessionID), "modelId": model})
	return err
}

// choose sets the option of a category. Another model may bring other options.
func (c client) choose(session *result, category sdk.SessionConfigOptionCategory, key, value string) error {
	option, ok := session.option(category)
	if !ok {
		return unsupportedError(fmt.Sprintf("offers no choice of %s over ACP: remove %[1]s from the agent's definition, and set it in its arguments or its own settings", key))
	}
	chosen, err := c.ask(sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionRequest{
		ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: session.SessionID, ConfigId: option.ID, Value: sdk.SessionConfigValueId(value)},
	})
	session.Options = chosen.Options
	return err
}
