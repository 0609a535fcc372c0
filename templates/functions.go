package templates

import (
	"fmt"
	"reflect"
	"strings"
	"text/template"
	"unicode"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/templates/data"
)

const (
	// maxQuote bounds one quoted text in a prompt or a document, in bytes.
	maxQuote = 96 << 10
	// maxLine bounds a text that is shown on one line, in characters.
	maxLine = 300
)

// functions are what a template can call, besides Go's own. The package's comment lists them.
var functions = template.FuncMap{
	"quote":      Quote,
	"line":       Line,
	"cell":       cell,
	"code":       code,
	"codeCell":   codeCell,
	"codeList":   codeList,
	"escape":     escape,
	"escapeCell": escapeCell,
	"list":       list,
	"count":      text.Count,
	"feedback":   feedback,
	"graph":      graph,
	"failure":    failure,
	"usd":        func(amount float64) string { return fmt.Sprintf("$%.2f", amount) },
	"inc":        func(n int) int { return n + 1 },
}

func withoutBidi(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, text)
}

// fenceFor returns more backticks than any run of them in the text, also after a
// document has dropped its bidi controls.
func fenceFor(text string, least int) string {
	for run := range strings.FieldsFuncSeq(withoutBidi(text), func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// Quote sets someone else's text apart, in a fence that it cannot close.
func Quote(s string) string {
	s = strings.Trim(s, "\n")
	if len(s) > maxQuote {
		head, tail := text.Head(s, maxQuote/2), text.Tail(s, maxQuote/2)
		s = fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, len(s)-maxQuote, tail)
	}
	fence := fenceFor(s, 3)
	return fence + "\n" + s + "\n" + fence
}

// Line makes any text one short line, without control characters.
func Line(s string) string {
	return text.Clip(s, maxLine)
}

// cell is Line for a table.
func cell(text string) string {
	return strings.ReplaceAll(Line(text), "|", `\|`)
}

// code shows a command or a path inline.
func code(text string) string {
	if strings.Contains(strings.TrimSpace(text), "\n") {
		return "\n" + Quote(text) + "\n"
	}
	if fence := fenceFor(text, 1); len(fence) > 1 {
		return fence + " " + text + " " + fence
	}
	return "`" + strings.TrimSpace(text) + "`"
}

// codeCell is code for a table, on one short line.
func codeCell(text string) string { return code(cell(text)) }

// codeList joins names with commas, each as code.
func codeList(names []string) string {
	return strings.Join(immutable.Map(names, func(name string) string { return code(Line(name)) }), ", ")
}

// list joins the items of any slice with commas.
func list(slice any) (string, error) {
	value := reflect.ValueOf(slice)
	if value.Kind() != reflect.Slice {
		return "", fmt.Errorf("%T is not a list", slice)
	}
	var items []string
	for _, item := range value.Seq2() {
		items = append(items, fmt.Sprint(item))
	}
	return strings.Join(items, ", "), nil
}

// CheckFailure describes a failed check from mid-sentence on, and quotes its output.
func CheckFailure(result pipeline.CheckResult) string { return failure(data.NewCheckResult(result)) }

func failure(result data.CheckResult) string {
	how := fmt.Sprintf("failed with exit %d", result.Exit)
	if result.TimedOut {
		how = fmt.Sprintf("was stopped after %s (timeouts.check)", result.Elapsed)
	}
	text := fmt.Sprintf("the check %q %s.\n\n%s", result.Name, how, Quote("$ "+result.Command+"\n"+result.Output))
	if result.Log != "" {
		text += "\n\nThe whole log: " + result.Log
	}
	return text
}

// Feedback quotes what a check or a person said on a pull request.
func Feedback(item sprints.Feedback) string { return feedback(data.NewFeedback(item)) }

func feedback(item data.Feedback) string {
	place := ""
	if item.Path != "" {
		place = ", on " + code(Line(fmt.Sprintf("%s:%d", item.Path, item.Line)))
	}
	return fmt.Sprintf("%s, a %s from %s%s:\n\n%s", item.ID, item.Kind, code(Line(item.From)), place, Quote(item.Text))
}

// graph draws the stories and their dependencies as a Mermaid flowchart.
func graph(sprint data.Sprint) string {
	var chart strings.Builder
	chart.WriteString("```mermaid\nflowchart LR\n")
	// An id may be any word, "end" included, so the nodes are numbered.
	nodes := map[string]int{}
	for _, wave := range sprint.Waves() {
		for _, story := range wave {
			nodes[story.ID] = len(nodes) + 1
			fmt.Fprintf(&chart, "  s%d[\"%s\"]\n", nodes[story.ID], mermaidText(text.Clip(fmt.Sprintf("%s: %s", story.ID, story.Title), 48)))
			for _, id := range story.Dependencies {
				if from, drawn := nodes[id]; drawn {
					fmt.Fprintf(&chart, "  s%d --> s%d\n", from, nodes[story.ID])
				}
			}
		}
	}
	return chart.String() + "```"
}

// mermaidText spells as an entity whatever Mermaid could take for syntax, Markdown or HTML.
func mermaidText(label string) string {
	var text strings.Builder
	for _, r := range label {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -,.", r) {
			text.WriteRune(r)
		} else {
			fmt.Fprintf(&text, "#%d;", r)
		}
	}
	return strings.Replace(text.String(), "#58; ", ": ", 1)
}
