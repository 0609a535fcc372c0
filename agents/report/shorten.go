package report

import (
	"reflect"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Shorten puts a note in place of the middle of a long report on one story. It keeps
// sprints.MaxStoryReport bytes, mostly of the end, and more only where that would
// change what is read from the report. The reports of roles that cover a whole
// sprint are returned as they are.
func Shorten(text string, role roles.Role, story backlog.StoryID, note string) string {
	read := readerOf(role, role.Signature(story))
	if read == nil || len(text) <= sprints.MaxStoryReport {
		return text
	}
	whole := read(text)
	for limit := sprints.MaxStoryReport; limit < len(text); limit *= 2 {
		if short := withoutMiddle(text, limit, note); reflect.DeepEqual(read(short), whole) {
			return short
		}
	}
	return text
}

// withoutMiddle keeps whole lines only.
func withoutMiddle(text string, limit int, note string) string {
	note = "\n" + note + "\n\n"
	room := max(limit-len(note), 0)
	head := text[:strings.LastIndexByte(text[:room/5], '\n')+1]
	_, tail, _ := strings.Cut(text[len(text)-(room-len(head)):], "\n")
	return head + note + tail
}

// reading is all that the program takes from a report on one story.
type reading struct {
	line     Line
	problem  error
	lists    []any
	findings Found
}

// readerOf returns nil for a role whose report is not on one story. Anything that
// the program reads from a role's report must be listed here.
func readerOf(role roles.Role, signature string) func(string) reading {
	var lists func(text string, line Line) []any
	switch format := role.Profile().Review; {
	case role == roles.TechLead, format == roles.Findings:
		lists = func(string, Line) []any { return nil }
	case role == roles.Implementer:
		lists = func(text string, _ Line) []any {
			return []any{Items(text, "DECLARE"), Choices(text), testEntries(text), disputeEntries(text)}
		}
	case format == roles.Rulings:
		lists = func(text string, _ Line) []any {
			p := readProse(text)
			return []any{p.rulings(), p.entries("DOCS"), p.entries("NOTE")}
		}
	case format == roles.Votes:
		lists = func(text string, _ Line) []any { return []any{voteEntries(text)} }
	case format == roles.Vote:
		lists = func(text string, line Line) []any { return both(Confidence(text, line)) }
	default:
		return nil
	}
	return func(text string) reading {
		line, problem := Closing(text, signature)
		read := reading{line: line, problem: problem, lists: lists(text, line)}
		if format := role.Profile().Review; format != "" {
			// Closed findings are kept too, so this serves a first review as well.
			read.findings = Findings(text, line, FindingOptions{TaggedOnly: format != roles.Findings, Repeat: true})
		}
		return read
	}
}

// voteEntries lists every entry that Votes looks at. Its result is not enough, since
// a later reply may supply the votes that this one lacks.
func voteEntries(text string) [][]string {
	p := readProse(text)
	all := [][]string{p.entries(voteTag), p.failLines()}
	for _, block := range readFenced(text) {
		if entries := block.entries(voteTag); entries != nil {
			all = append(all, entries)
		}
	}
	return all
}

func both(a, b any) []any { return []any{a, b} }
