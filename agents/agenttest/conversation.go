package agenttest

import (
	"cmp"
	"encoding/json"
	"strings"
)

const shellTool = "Bash"

// Conversation is what the model has been told.
type Conversation struct {
	// Model is the one that the CLI asked for.
	Model string
	// First and Latest are the user's prompts. They differ after a resume.
	First, Latest string
	// Results are those of the tools that were called since the latest prompt.
	Results []ToolResult
}

// ToolResult is what came of one tool call.
type ToolResult struct {
	Output string
	// Failed is set for a command that exited non-zero, and for a refusal.
	Failed bool
}

type request struct {
	Model    string     `json:"model"`
	Stream   bool       `json:"stream"`
	Tools    []struct{} `json:"tools"`
	Messages []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
}

// content is sent as a list of blocks, or as a string for one block of text.
type content []struct {
	Type    string  `json:"type"`
	Text    string  `json:"text"`
	Content content `json:"content"`
	IsError bool    `json:"is_error"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte(`[{"type":"text","text":` + string(data) + `}]`)
	}
	type blocks content
	return json.Unmarshal(data, (*blocks)(c))
}

// text leaves out the blocks that the CLI adds of its own accord.
func (c content) text() string {
	var texts []string
	for _, block := range c {
		if block.Type == "text" && !strings.HasPrefix(block.Text, "<system-reminder>") {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (r request) conversation() Conversation {
	c := Conversation{Model: r.Model}
	for _, m := range r.Messages {
		if m.Role != "user" {
			continue
		}
		for _, block := range m.Content {
			if block.Type == "tool_result" {
				c.Results = append(c.Results, ToolResult{Output: block.Content.text(), Failed: block.IsError})
			}
		}
		if prompt := m.Content.text(); prompt != "" {
			c.First, c.Latest, c.Results = cmp.Or(c.First, prompt), prompt, nil
		}
	}
	return c
}
