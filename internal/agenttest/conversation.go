package agenttest

import (
	"cmp"
	"regexp"
	"strings"
)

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
