package backlog

// This file has what the Markdown of other planning tools needs beyond a
// backlog's own: stories without an id or a title, and criteria without a label.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

var (
	// OpenSpec's "Requirement: Name", and the one story of spec-kit's first template.
	unnumbered = lazy.Regexp(`^(\s*#+\s*[^\w\s]*\s*)(?:((?i:requirement|task))(\s*[:：].*\S)|(?i:primary user story))\W*?$`)
	// OpenSpec's chapter of what a change takes away.
	removedPart = lazy.Regexp(`(?i)^removed requirements$`)

	// A criterion of Kiro's that Markdown does not take for an item: "1.2 WHEN …", or no number at all.
	earsEntry = lazy.Regexp(`^(?:\d+\.\d+\.? +\**[A-Z]|(?:WHEN|IF|WHILE|WHERE) .* SHALL )`)
	scenario  = lazy.Regexp(`(?i)^[*_]*(?:acceptance )?scenario(?: outline)?(?: #?[\dA-Z][\w.]*)?[*_]*(?: *[:—–(]| -|\.|$)`)
	stepTitle = lazy.Regexp(`(?i)^[*_]*step \d+\w?[*_]*(?: *[:—–(]| -|\.)`)
	wish      = lazy.Regexp(`(?i)\bI (?:want|need|would like)(?: to)? (.+?)(?:,? so that\b|\.?$)`)
)

// numberHeadings writes a number into each heading that opens a story without
// one. It is then part of the backlog's text, so an edit cannot shift the ids.
func numberHeadings(lines []markdown.Line) {
	var bare []int
	last := 0
	for i, l := range lines {
		if l.Heading == 0 || l.Code {
			continue
		}
		switch h, ok := readHeading(l.Text); {
		case ok && h.naming == explicit && len(bare) == 0 && last == 0:
			// Below a story, such a heading is a part of it.
			return
		case ok && h.naming == labelled:
			n, _ := strconv.Atoi(string(h.id))
			last = max(last, n, 1)
		case unnumbered().MatchString(l.Plain()):
			bare = append(bare, i)
		}
	}
	for n, i := range bare {
		m := unnumbered().FindStringSubmatch(lines[i].Plain())
		level := lines[i].Heading
		lines[i] = markdown.Split(fmt.Sprintf("%s%s %d%s", m[1], cmp.Or(m[2], "User Story"), last+n+1, m[3]))[0]
		lines[i].Heading = level
	}
}

// titleInBody names a story whose heading has only its number, as Kiro's have:
// by what its user wants, or else by its first line.
func titleInBody(h heading, lines []markdown.Line) string {
	at := slices.IndexFunc(lines[1:], func(l markdown.Line) bool { return l.Text != "" && !l.Code })
	if at < 0 || h.naming < labelled {
		return ""
	}
	first := lines[1+at]
	if m := wish().FindStringSubmatch(markdown.Bare(first.Text)); m != nil {
		return ClipTitle(m[1])
	}
	if fields := fieldsOf(first, nil); len(fields) > 0 && strings.EqualFold(fields[0].name, "user story") {
		return ClipTitle(fields[0].value)
	} else if len(fields) > 0 || first.Item {
		return ""
	}
	return ClipTitle(first.Text)
}

// asRemoval makes a story of a requirement that is to go. Its scenarios
// describe the old behaviour, and so are the opposite of criteria.
func (s *section) asRemoval() {
	s.title = "Remove: " + s.title
	if s.inferred {
		s.criteria = nil
	}
}

// unlabelledCriteria returns a story's scenarios. A task or a requirement without
// any has its checkboxes for criteria, and a task without those has its steps.
func unlabelledCriteria(h heading, lines []markdown.Line) []criterion {
	criteria := scenarios(lines)
	if len(criteria) == 0 && h.naming == labelled {
		criteria = items(lines, func(l markdown.Line) bool { return l.Checkbox })
	}
	if len(criteria) == 0 && h.task {
		criteria = items(lines, func(l markdown.Line) bool { return stepTitle().MatchString(l.Text) })
	}
	return criteria
}

func isScenario(l markdown.Line) bool {
	return !l.Code && (l.Heading > 0 || strings.HasPrefix(l.Text, "**")) && scenario().MatchString(l.Text)
}

// scenarios returns each "Scenario: …" with all that is below it.
func scenarios(lines []markdown.Line) []criterion {
	var found []criterion
	isOpen := false
	for _, l := range lines[1:] {
		switch {
		case isScenario(l):
			found = append(found, criterion{lines: []string{l.Text}, ticked: l.Ticked})
			isOpen = true
		case l.Heading > 0 && !underlinedByChance(l):
			isOpen = false
		case isOpen && !l.Blank() && !l.Comment && (!l.Rule || l.Code):
			last := &found[len(found)-1]
			last.lines = append(last.lines, l.Raw)
		}
	}
	return found
}

// items returns the outermost lines that match, each with the text that is nested in it.
// Code stays out: a step's is a suggestion, and the story's text has it.
func items(lines []markdown.Line, matches func(markdown.Line) bool) []criterion {
	var list criteriaList
	excluded := false
	for i, l := range lines {
		switch {
		case i == 0 || l.Code || l.Quoted || l.Text == "":
		case list.start.Heading == 0 && list.holds(l):
			list.extend(l, false)
		case matches(l) && !excluded:
			list.close()
			list.open(criterion{lines: []string{l.Text}}, l)
		default:
			list.close()
			if fields := fieldsOf(l, nil); len(fields) > 0 && !l.Checkbox {
				excluded = fields[0].value == "" && excludedLabel().MatchString(fields[0].name)
			}
		}
	}
	return list.finish()
}

// frontMatterEnd returns the index of the first line after the front matter, or 0 if there is none.
func frontMatterEnd(lines []markdown.Line) int {
	start := slices.IndexFunc(lines, func(l markdown.Line) bool { return !l.Blank() })
	if start < 0 || lines[start].Raw != "---" {
		return 0
	}
	end := slices.IndexFunc(lines[start+1:], func(l markdown.Line) bool { return l.Raw == "---" })
	if end < 0 {
		return 0
	}
	return start + end + 2
}
