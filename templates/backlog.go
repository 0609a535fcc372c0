package templates

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/templates/data"
)

// These keep a story's prompts from growing with its sprint.
const (
	maxNeighbours = 12
	// The designs of up to maxFoundations dependencies share maxDesigns bytes.
	maxFoundations = 16
	maxDesigns     = 24 << 10
)

// foundations cuts the designs short where they are too long together. A
// design starts with its approach, which has what other stories use.
func foundations(state sprints.State, this *sprints.Story) data.Foundations {
	dependencies := immutable.Map(this.Dependencies(), state.Story)
	designed := slices.DeleteFunc(dependencies, func(story *sprints.Story) bool { return story.Design == nil })
	shown := designed[:min(len(designed), maxFoundations)]
	total := 0
	for _, story := range shown {
		total += len(story.Design.Report)
	}
	foundations := data.Foundations{More: len(designed) - len(shown)}
	for _, story := range shown {
		design := story.Design.Report
		if share := maxDesigns / len(shown); total > maxDesigns && len(design) > share {
			design = text.Head(design, share) + "\n[The rest is left out.]"
		}
		foundations.Shown = append(foundations.Shown, data.Foundation{ID: string(story.ID), Title: story.Title, Design: design})
	}
	return foundations
}

// neighbours lists the other stories nearest to this one in the backlog.
func neighbours(state sprints.State, this *sprints.Story) []*sprints.Story {
	all := immutable.Filter(state.Stories, func(s *sprints.Story) bool { return !s.Dropped })
	at := slices.Index(all, this)
	from := max(min(at-maxNeighbours/2, len(all)-maxNeighbours-1), 0)
	near := all[from:min(from+maxNeighbours+1, len(all))]
	return slices.DeleteFunc(near, func(s *sprints.Story) bool { return s == this })
}

// maxNotes is how long, in bytes, the backlog's own text may be before a
// story's prompt leaves out the entries about other stories.
const maxNotes = 2 << 10

var (
	// dividers matches what is left of the lines between stories.
	dividers = regexp.MustCompile(`(?m)(?:^(?:-{3,}|\*{3,}|_{3,})\s*\n){2,}`)
	// entry matches a table's row, or a list's item with the lines indented under it.
	entry = regexp.MustCompile(`(?m)^(?:\||[-*+] |\d+[.)] ).*\n(?:[ \t]+\S.*\n)*`)
)

// backlogNotes is what the backlog says outside its stories, such as assumptions and non-goals.
func backlogNotes(state sprints.State, this *sprints.Story) string {
	var outside strings.Builder
	rest := state.Backlog.Text
	for _, spec := range state.Backlog.Stories {
		if before, after, found := strings.Cut(rest, strings.TrimSpace(spec.Text)); found {
			outside.WriteString(before)
			rest = after
		}
	}
	notes := dividers.ReplaceAllString(tidy(outside.String()+rest), "---\n\n")
	if this != nil && len(notes) > maxNotes {
		notes = withoutOthers(state, this, notes)
	}
	return strings.Trim(tidy(notes), "-\n ")
}

// withoutOthers leaves out the entries that start with another story and do
// not name this one, such as the rows of an overview.
func withoutOthers(state sprints.State, this *sprints.Story, notes string) string {
	// An id such as "A" or "2" cannot be told from a word or a number.
	isStory := func(word string) bool {
		return state.Story(backlog.StoryID(word)) != nil && strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter)
	}
	namesThis := regexp.MustCompile(`(?:^|[^\pL\d])` + regexp.QuoteMeta(string(this.ID)) + `(?:[^\pL\d]|$)`)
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
