package agenttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
)

type message struct {
	ID         string  `json:"id"`
	Type       string  `json:"type"`
	Role       string  `json:"role"`
	Model      string  `json:"model"`
	Content    []block `json:"content"`
	StopReason string  `json:"stop_reason,omitempty"`
	Usage      usage   `json:"usage"`
}

type usage struct {
	Input      int `json:"input_tokens,omitempty"`
	CacheWrite int `json:"cache_creation_input_tokens,omitempty"`
	CacheRead  int `json:"cache_read_input_tokens,omitempty"`
	Output     int `json:"output_tokens"`
}

type block struct {
	Type  string          `json:"type"`
	Text  *string         `json:"text,omitempty"`
	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
}

type delta struct {
	Type       string `json:"type,omitempty"`
	Text       string `json:"text,omitempty"`
	JSON       string `json:"partial_json,omitempty"`
	StopReason string `json:"stop_reason,omitempty"`
}

type event struct {
	Type    string  `json:"type"`
	Index   int     `json:"index"`
	Message message `json:"message,omitzero"`
	Block   block   `json:"content_block,omitzero"`
	Delta   delta   `json:"delta,omitzero"`
	Usage   usage   `json:"usage,omitzero"`
}

func reply(w http.ResponseWriter, req request, id string, step Step) error {
	input, err := json.Marshal(step.input)
	if err != nil {
		return err
	}
	m := message{
		ID: "msg_" + id, Type: "message", Role: "assistant", Model: req.Model,
		Content:    []block{{Type: "text", Text: &step.text}},
		StopReason: "end_turn",
		Usage:      usage{InputTokens, CacheWriteTokens, CacheReadTokens, OutputTokens},
	}
	if step.tool != "" {
		m.Content, m.StopReason = []block{{Type: "tool_use", ID: "toolu_" + id, Name: step.tool, Input: input}}, "tool_use"
	}
	if !req.Stream {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, encode(m))
		return nil
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range m.events() {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", e.Type, encode(e))
	}
	return nil
}

// events streams a message of one block. As in the real API, the count of
// output tokens is right only at the end.
func (m message) events() []event {
	start, empty := m, m.Content[0]
	start.Content, start.StopReason, start.Usage.Output = []block{}, "", 1
	var filling delta
	if empty.Text != nil {
		filling, empty.Text = delta{Type: "text_delta", Text: *empty.Text}, new("")
	} else {
		filling, empty.Input = delta{Type: "input_json_delta", JSON: string(empty.Input)}, json.RawMessage("{}")
	}
	return []event{
		{Type: "message_start", Message: start},
		{Type: "content_block_start", Block: empty},
		{Type: "content_block_delta", Delta: filling},
		{Type: "content_block_stop"},
		{Type: "message_delta", Delta: delta{StopReason: m.StopReason}, Usage: usage{Output: m.Usage.Output}},
		{Type: "message_stop"},
	}
}

var errorTypes = map[int]string{
	http.StatusBadRequest:      "invalid_request_error",
	http.StatusUnauthorized:    "authentication_error",
	http.StatusTooManyRequests: "rate_limit_error",
	529:                        "overloaded_error",
}

func refuse(w http.ResponseWriter, step Step) {
	w.Header().Set("Content-Type", "application/json")
	if step.wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(step.wait.Seconds())))
	}
	w.WriteHeader(step.status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":%q,"message":"scripted failure"}}`, cmp.Or(errorTypes[step.status], "api_error"))
}

// encode is for this file's types, which always have a JSON form.
func encode(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}
