package agenttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// anthropicRequest is a request to the Messages API.
type anthropicRequest struct {
	Model  string
	Stream bool
	Tools  []struct{ Name string }
	Config struct{ Effort string } `json:"output_config"`

	Messages []struct {
		Role    string
		Content blocks
	}
}

// blocks are sent as a list, or as a string for one block of text.
type blocks []struct {
	Type, Text string
	Content    blocks
}

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte(`[{"text":` + string(data) + `}]`)
	}
	type list blocks
	return json.Unmarshal(data, (*list)(b))
}

func (b blocks) texts() []string {
	var texts []string
	for _, block := range b {
		texts = append(texts, block.Text)
	}
	return texts
}

func (r *anthropicRequest) conversation() Conversation {
	c := Conversation{Model: r.Model, Effort: r.Config.Effort}
	for _, m := range r.Messages {
		if m.Role != "user" {
			continue
		}
		for _, block := range m.Content {
			if block.Type == "tool_result" {
				c.Results = append(c.Results, strings.Join(slices.DeleteFunc(block.Content.texts(), preamble.MatchString), "\n"))
			}
		}
		c.addUserMessage(m.Content.texts())
	}
	return c
}

func (r *anthropicRequest) offersTools() bool { return len(r.Tools) > 0 }

func (r *anthropicRequest) shell(command string) Step {
	tool := "Bash"
	if slices.Contains(r.Tools, struct{ Name string }{"bash"}) {
		tool = "bash"
	}
	return Use(tool, map[string]string{"command": command, "description": "a scripted step"})
}

func (r *anthropicRequest) reply(out *stream, id string, step Step) {
	stop, empty, filling := "end_turn", `{"type":"text","text":""}`, `{"type":"text_delta","text":`+encode(step.text)+`}`
	whole := `{"type":"text","text":` + encode(step.text) + `}`
	if step.tool != "" {
		use := `{"type":"tool_use","id":"toolu_` + id + `","name":` + encode(step.tool) + `,"input":`
		stop, empty, whole = "tool_use", use+"{}}", use+encode(step.input)+"}"
		filling = `{"type":"input_json_delta","partial_json":` + encode(encode(step.input)) + `}`
	}
	message := func(content, stop string, output int) string {
		return fmt.Sprintf(`{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[%s],"stop_reason":%s,`+
			`"usage":{"input_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":%d}}`,
			id, encode(r.Model), content, stop, InputTokens, CacheWriteTokens, CacheReadTokens, output)
	}
	if !r.Stream {
		out.dropIfCut()
		fmt.Fprint(out, message(whole, encode(stop), OutputTokens))
		return
	}
	send := func(kind, fields string) { out.send(kind, `{"type":"`+kind+`","index":0`+fields+`}`) }
	// As in the real API, the count of output tokens is right only at the end.
	send("message_start", `,"message":`+message("", "null", 1))
	send("content_block_start", `,"content_block":`+empty)
	send("content_block_delta", `,"delta":`+filling)
	out.dropIfCut()
	send("content_block_stop", "")
	send("message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, OutputTokens))
	send("message_stop", "")
}

var anthropicErrors = map[int]string{
	http.StatusBadRequest:      "invalid_request_error",
	http.StatusUnauthorized:    "authentication_error",
	http.StatusTooManyRequests: "rate_limit_error",
	529:                        "overloaded_error",
}

func (*anthropicRequest) errorBody(header http.Header, step Step) string {
	message := errorMessage(step.status)
	if step.usedUp {
		message = "The usage limit has been reached"
		header.Set("Retry-After", strconv.Itoa(int(step.wait.Seconds())))
		header.Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		header.Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		header.Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(time.Now().Add(step.wait).Unix(), 10))
	}
	return fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%q}}`, cmp.Or(anthropicErrors[step.status], "api_error"), message)
}

// errorMessage is like a provider's, since over ACP an error may keep nothing else.
func errorMessage(status int) string {
	return cmp.Or(map[int]string{http.StatusUnauthorized: "invalid API key", http.StatusTooManyRequests: "rate limit exceeded"}[status], "scripted failure")
}
