package templates

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/sprints/backlog"
)

// maxNotes is how long, in bytes, the backlog's own text gets before a
// story is spared the entries about others.
const maxNotes = 2 << 10

var (
	// dividers matches what is left of the lines between stories.
	dividers = regexp.MustCompile(`(?m)(?:^(?:-{3,}|\*{3,}|_{3,})\s*\n){2,}`)
	// entry matches a table's row, or a list's item with the lines indented under it.
	entry = regexp.MustCompile(`(?m)^(?:\||[-*+] |\d+[.)] ).*\n(?:[ \t]+\S.*\n)*`)
)

// backlogNotes is what the backlog says outside its stories, such as assumptions and non-goals.
func (p Prompt) backlogNotes() string {
	var outside strings.Builder
	rest := p.Sprint.Backlog.Text
	for _, spec := range p.Sprint.Backlog.Stories {
		if before, after, found := strings.Cut(rest, strings.TrimSpace(spec.Text)); found {
			outside.WriteString(before)
			rest = after
		}
	}
	notes := dividers.ReplaceAllString(tidy(outside.String()+rest), "---\n\n")
	if p.Story != nil && len(notes) > maxNotes {
		notes = p.withoutOthers(notes)
	}
	return strings.Trim(tidy(notes), "-\n ")
}

// withoutOthers leaves out the entries that start with another story and do
// not name this one, such as the rows of an overview.
func (p Prompt) withoutOthers(notes string) string {
	// An id such as "A" or "2" cannot be told from a word or a number.
	isStory := func(word string) bool {
		return p.Sprint.Story(backlog.StoryID(word)) != nil && strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter)
	}
	namesThis := regexp.MustCompile(`(?:^|[^\pL\d])` + regexp.QuoteMeta(string(p.Story.ID)) + `(?:[^\pL\d]|$)`)
	kept := entry.ReplaceAllStringFunc(notes, func(text string) string {
		words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("|*`:,;()[]", r) })
		for i := range words {
			words[i] = strings.Trim(words[i], "_.")
		}
		// The first word may be a bullet, or a row's number.
		if slices.ContainsFunc(words[:min(2, len(words))], isStory) && !namesThis.MatchString(text) {
			return ""
		}
		return text
	})
	if kept == notes {
		return notes
	}
	return kept + "\n[Entries about other stories are left out.]"
}
