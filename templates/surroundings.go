package templates

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/sprints"
)

// These keep a story's prompts from growing with its sprint.
const (
	maxNeighbours = 12
	// maxContext is how long, in bytes, the backlog's own text gets before a
	// story is spared the entries about others.
	maxContext = 2 << 10
	// The designs of up to maxFoundations dependencies share maxDesigns bytes.
	maxFoundations = 16
	maxDesigns     = 24 << 10
)

var (
	// rules matches what is left of the lines between stories.
	rules = regexp.MustCompile(`(?m)(?:^(?:-{3,}|\*{3,}|_{3,})\s*\n){2,}`)
	// entry matches a table's row, or a list's item with the lines indented under it.
	entry = regexp.MustCompile(`(?m)^(?:\||[-*+] |\d+[.)] ).*\n(?:[ \t]+\S.*\n)*`)
)

// Context is what the backlog says outside its stories, such as assumptions and non-goals.
func (p Prompt) Context() string {
	var outside strings.Builder
	rest := p.Sprint.Backlog.Text
	for _, spec := range p.Sprint.Backlog.Stories {
		if before, after, found := strings.Cut(rest, strings.TrimSpace(spec.Text)); found {
			outside.WriteString(before)
			rest = after
		}
	}
	context := rules.ReplaceAllString(tidy(outside.String()+rest), "---\n\n")
	if p.Story != nil && len(context) > maxContext {
		context = p.withoutOthers(context)
	}
	return strings.Trim(tidy(context), "-\n ")
}

// withoutOthers leaves out the entries that start with another story and do
// not name this one, such as the rows of an overview.
func (p Prompt) withoutOthers(context string) string {
	// An id such as "A" or "2" cannot be told from a word or a number.
	isStory := func(word string) bool {
		return p.Sprint.Story(sprints.StoryID(word)) != nil && strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter)
	}
	namesThis := regexp.MustCompile(`(?:^|[^\pL\d])` + regexp.QuoteMeta(string(p.Story.ID)) + `(?:[^\pL\d]|$)`)
	kept := entry.ReplaceAllStringFunc(context, func(text string) string {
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
	if kept == context {
		return context
	}
	return kept + "\n[Entries about other stories are left out.]"
}

// Dependencies lists the stories that this one builds on.
func (p Prompt) Dependencies() []*sprints.Story {
	var stories []*sprints.Story
	for _, id := range p.Story.Dependencies() {
		stories = append(stories, p.Sprint.Story(id))
	}
	return stories
}

// Foundations are the designs that a story builds on.
type Foundations struct {
	Shown []Foundation
	// More counts those that are not shown.
	More int
}

// Foundation is the design of a dependency, or its start.
type Foundation struct {
	ID            sprints.StoryID
	Title, Design string
}

// Foundations cuts the designs short where they are too long together. A
// design starts with its approach, which has what other stories use.
func (p Prompt) Foundations() Foundations {
	designed := slices.DeleteFunc(p.Dependencies(), func(story *sprints.Story) bool { return story.Design == nil })
	shown, total := designed[:min(len(designed), maxFoundations)], 0
	for _, story := range shown {
		total += len(story.Design.Report)
	}
	foundations := Foundations{More: len(designed) - len(shown)}
	for _, story := range shown {
		design := story.Design.Report
		if share := maxDesigns / len(shown); total > maxDesigns && len(design) > share {
			design = strings.ToValidUTF8(design[:share], "") + "\n[The rest is left out.]"
		}
		foundations.Shown = append(foundations.Shown, Foundation{story.ID, story.Title, design})
	}
	return foundations
}

// Neighbours lists the other stories nearest to this one in the backlog.
func (p Prompt) Neighbours() []*sprints.Story {
	all := slices.DeleteFunc(slices.Clone(p.Sprint.Stories), func(s *sprints.Story) bool { return s.Dropped })
	at := slices.Index(all, p.Story)
	from := max(min(at-maxNeighbours/2, len(all)-maxNeighbours-1), 0)
	near := all[from:min(from+maxNeighbours+1, len(all))]
	return slices.DeleteFunc(near, func(s *sprints.Story) bool { return s == p.Story })
}
