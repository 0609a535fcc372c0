package agenttest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// openAIRequest is a request to the Responses API.
type openAIRequest struct {
	Model     string
	Reasoning struct{ Effort string }
	Tools     []openAITool

	Input []struct {
		Type, Role      string
		Content, Output blocks
		Tools           []openAITool
	}
}

// openAITool is a tool, or a namespace of them.
type openAITool struct {
	Name  string
	Tools []openAITool
}

func (r *openAIRequest) offers(name string) bool {
	tools := slices.Clone(r.Tools)
	for _, item := range r.Input {
		tools = append(tools, item.Tools...)
	}
	for i := 0; i < len(tools); i++ {
		tools = append(tools, tools[i].Tools...)
		if tools[i].Name == name {
			return true
		}
	}
	return false
}

func (r *openAIRequest) conversation() Conversation {
	c := Conversation{Model: r.Model, Effort: r.Reasoning.Effort}
	for _, item := range r.Input {
		if strings.HasSuffix(item.Type, "_call_output") {
			c.Results = append(c.Results, strings.Join(item.Output.texts(), "\n"))
		} else if item.Role == "user" {
			c.addUserMessage(item.Content.texts())
		}
	}
	return c
}

// For some models Codex has a shell tool, and for others one that runs JavaScript.
const codexShell, codexScript = "exec_command", "exec"

// codexSpawn starts a subagent.
const codexSpawn = "spawn_agent"

func (r *openAIRequest) offersTools() bool { return r.offers(codexShell) || r.offers(codexScript) }

func (r *openAIRequest) shell(command string) Step {
	input := struct {
		Command string `json:"cmd"`
		WaitMS  int    `json:"yield_time_ms"`
	}{command, 30_000}
	if r.offers(codexShell) {
		return Use(codexShell, input)
	}
	return Use(codexScript, "text((await tools."+codexShell+"("+encode(input)+")).output)")
}

func (*openAIRequest) reply(out *stream, id string, step Step) {
	var item string
	switch step.tool {
	case "":
		item = `{"type":"message","id":"msg_` + id + `","role":"assistant","content":[{"type":"output_text","text":` + encode(step.text) + `}]}`
	case codexScript:
		item = `{"type":"custom_tool_call","call_id":"call_` + id + `","name":"exec","input":` + encode(step.input) + `}`
	case codexSpawn:
		item = `{"type":"function_call","call_id":"call_` + id + `","namespace":"collaboration","name":"spawn_agent","arguments":` + encode(encode(step.input)) + `}`
	default:
		item = `{"type":"function_call","call_id":"call_` + id + `","name":` + encode(step.tool) + `,"arguments":` + encode(encode(step.input)) + `}`
	}
	send := func(kind, fields string) { out.send(kind, `{"type":"`+kind+`",`+fields+`}`) }
	send("response.created", `"response":{"id":"resp_`+id+`"}`)
	out.dropIfCut()
	send("response.output_item.done", `"output_index":0,"item":`+item)
	send("response.completed", fmt.Sprintf(`"response":{"id":"resp_%s","usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},`+
		`"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":%d},"total_tokens":%d}}`,
		id, promptTokens, CacheReadTokens, OutputTokens, reasoningTokens, promptTokens+OutputTokens))
}

func (*openAIRequest) errorBody(_ http.Header, step Step) string {
	if step.usedUp {
		return fmt.Sprintf(`{"error":{"type":"usage_limit_reached","plan_type":"plus","resets_at":%d}}`, time.Now().Add(step.wait).Unix())
	}
	return fmt.Sprintf(`{"error":{"message":%q}}`, errorMessage(step.status))
}
