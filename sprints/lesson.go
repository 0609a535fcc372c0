package sprints

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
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
func parseLesson(text string) Lesson {
	text = oneLine(text)
	m := addressed.FindStringSubmatch(text)
	if m == nil {
		return Lesson{Text: text}
	}
	lesson := Lesson{Text: m[3]}
	for _, name := range separator.Split(strings.TrimPrefix(strings.ToLower(m[1]+m[2]), "for "), -1) {
		name = strings.ReplaceAll(strings.Trim(name, "*_` "), " ", "-")
		if name == "auditor" {
			name = string(Auditor)
		}
		if name != everyone && name != wholePanel && !slices.Contains(Roles(), Role(name)) {
			return Lesson{Text: text}
		}
		lesson.For = append(lesson.For, name)
	}
	return lesson
}

// Learned turns what a retro agent listed into the sprint's lessons: few, short, and none twice.
func Learned(id ID, items []string) []Lesson {
	var lessons []Lesson
	for _, item := range items {
		// Striking a lesson through is the user's to do.
		lesson := parseLesson(strings.ReplaceAll(item, strike, ""))
		lesson.Text, lesson.From = clip(lesson.Text, maxLesson), "sprint-"+id.Short()
		if lesson.Text != "" && len(lessons) < maxNewLessons && !slices.ContainsFunc(lessons, lesson.repeats) {
			lessons = append(lessons, lesson)
		}
	}
	return lessons
}

// reaches reports whether the role's prompt has the lesson. Reviewers get only
// what is meant for them, so that they do not share the builders' blind spots.
func (l Lesson) reaches(role Role) bool {
	if len(l.For) == 0 {
		return role == ProductOwner || role == TechLead || role == Implementer
	}
	return slices.ContainsFunc(l.For, func(name string) bool {
		return role.Plays(Role(name)) || name == wholePanel && role.votes() || name == everyone && role != RetroWriter && role != Tuner
	})
}

// repeats reports whether the other lesson tells all of this one's roles the same.
func (l Lesson) repeats(other Lesson) bool {
	return alike(l.Text, other.Text) && !slices.ContainsFunc(Roles(), func(role Role) bool { return l.reaches(role) && !other.reaches(role) })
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
