package events

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
)

const (
	maxRefusals = 20
	// Lengths in runes.
	refusalLength = 160
	detailLength  = 500
)

// Detail formats a CLI's message for a reply's Detail.
func Detail(message string) string { return text.Clip(text.Plain(message), detailLength) }

// Report formats a model's final message for a reply's Report.
func Report(text string) string {
	report, _ := process.ExcerptOf(strings.NewReader(strings.TrimSpace(text)), sprints.MaxReport) // A string can always be read.
	return report
}

// Input is a tool's input, under the names that the CLIs give to its fields.
type Input struct {
	Command     string `json:"command"`
	FilePath    string `json:"file_path"`
	CamelPath   string `json:"filePath"`
	Pattern     string `json:"pattern"`
	Path        string `json:"path"`
	DirPath     string `json:"dir_path"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	Description string `json:"description"`
}

// Subject is what the tool was called on.
func (in Input) Subject() string {
	return cmp.Or(in.Command, in.FilePath, in.CamelPath, in.Pattern, in.Path, in.DirPath, in.URL, in.Query, in.Description)
}

// ToolCall names a tool and its subject, either of which may be empty.
func ToolCall(tool, subject string) string {
	if tool == "" || subject == "" {
		return tool + subject
	}
	return tool + ": " + subject
}

// Refusals are the first few tool calls that a CLI did not allow, each once.
type Refusals []string

// Add records a refused call.
func (r *Refusals) Add(tool, subject string) {
	if refusal := text.Clip(text.Plain(ToolCall(tool, subject)), refusalLength); len(*r) < maxRefusals && !slices.Contains(*r, refusal) {
		*r = append(*r, refusal)
	}
}
