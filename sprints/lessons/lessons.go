// Package lessons keeps what one sprint tells the next.
package lessons

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Lesson is advice from one sprint to the next.
type Lesson struct {
	// For names who is told: roles, "panel" or "all". With none, it is those who plan and build.
	For  []string `json:"for,omitempty"`
	Text string   `json:"text"`
	// From is the sprint that learned it, as in "sprint-3", and empty for one of the user's own.
	From string `json:"from,omitempty"`
}

const (
	// maxNewLessons is how many lessons one retro gives.
	maxNewLessons = 5
	// maxLesson is the length of the longest, in characters.
	maxLesson = 300

	everyone = "all"
)

var (
	// addressed matches "critic: text", "[critic, panel] text" and "**critic** — text".
	addressed = regexp.MustCompile("^[*_`]*(?:[\\[(]([^\\])]+)[\\])][*_`:—–]*|(.+?)[*_`]*(?::[*_`]*| [—–-]))\\s+(\\S.*)$")
	separator = regexp.MustCompile(`\s*(?:[,/&+]|\band\b)\s*`)
)

// parseLesson reads a lesson that may start with whom it is for.
func parseLesson(content string) Lesson {
	content = text.OneLine(content)
	m := addressed.FindStringSubmatch(content)
	if m == nil {
		return Lesson{Text: content}
	}
	lesson := Lesson{Text: m[3]}
	for _, name := range separator.Split(strings.TrimPrefix(strings.ToLower(m[1]+m[2]), "for "), -1) {
		name = strings.ReplaceAll(strings.Trim(name, "*_` "), " ", "-")
		if name == "auditor" {
			name = string(roles.Auditor)
		}
		if name != everyone && name != roles.WholePanel && !slices.Contains(roles.All(), roles.Role(name)) {
			return Lesson{Text: content}
		}
		lesson.For = append(lesson.For, name)
	}
	return lesson
}

// Learned turns what a retro agent listed into the sprint's lessons: few, short, and none twice.
func Learned(sprint string, items []string) []Lesson {
	var lessons []Lesson
	for _, item := range items {
		// Striking a lesson through is the user's to do.
		lesson := parseLesson(strings.ReplaceAll(item, strike, ""))
		lesson.Text, lesson.From = text.Clip(lesson.Text, maxLesson), sprint
		if lesson.Text != "" && len(lessons) < maxNewLessons && !slices.ContainsFunc(lessons, lesson.repeats) {
			lessons = append(lessons, lesson)
		}
	}
	return lessons
}

// reaches reports whether the role's prompt has the lesson. Reviewers get only
// what is meant for them, so that they do not share the builders' blind spots.
func (l Lesson) reaches(role roles.Role) bool {
	if len(l.For) == 0 {
		return role == roles.ProductOwner || role == roles.TechLead || role == roles.Implementer
	}
	return slices.ContainsFunc(l.For, func(name string) bool {
		return role.Plays(roles.Role(name)) || name == roles.WholePanel && role.CastsVotes() || name == everyone && role != roles.RetroWriter && role != roles.Tuner
	})
}

// repeats reports whether the other lesson tells all of this one's roles the same.
func (l Lesson) repeats(other Lesson) bool {
	return alike(l.Text, other.Text) && !slices.ContainsFunc(roles.All(), func(role roles.Role) bool { return l.reaches(role) && !other.reaches(role) })
}

// alike reports whether two sentences share more than four in five of their words.
func alike(a, b string) bool {
	first, second := vocabulary(a), vocabulary(b)
	shared := 0
	for word := range first {
		if second[word] {
			shared++
		}
	}
	return a == b || 5*shared > 4*(len(first)+len(second)-shared)
}

func vocabulary(text string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if word != "a" && word != "an" && word != "the" {
			words[word] = true
		}
	}
	return words
}

// String is the lesson with whom it is for.
func (l Lesson) String() string {
	if len(l.For) == 0 {
		return l.Text
	}
	return strings.Join(l.For, ", ") + ": " + l.Text
}
