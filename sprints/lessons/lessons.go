// Package lessons keeps what one sprint tells the next.
package lessons

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/markdown"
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
		lesson.Text = text.Clip(lesson.Text, maxLesson)
		lesson.From = sprint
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

const (
	// Path is the file of lessons, which only the user writes.
	Path = ".scrum/lessons.md"
	// MaxNotebook is the size of the largest such file, in bytes.
	MaxNotebook = 64 << 10
	// maxLessons is how many of the sprints' lessons are added to it.
	maxLessons = 40
	// maxTold is how many lessons one prompt has.
	maxTold = 15

	strike = "~~"
)

// Notebook is the text of a file of lessons: Markdown, with a lesson per bullet. A sprint
// records the user's file with the earlier sprints' lessons added.
type Notebook string

// entry is one bullet.
type entry struct {
	Lesson
	struck bool
}

var credited = regexp.MustCompile(` \((sprint-[^\s()]+)\)$`)

func (n Notebook) entries() []entry {
	var entries []entry
	lines := markdown.Read(string(n)).Lines
	for i := 0; i < len(lines); i++ {
		if !startsLesson(lines[i]) {
			continue
		}
		// The line's Text would lose the emoji and escapes that the user wrote.
		_, content, _ := strings.Cut(text.OneLine(lines[i].Raw), " ")
		for ; i+1 < len(lines) && lines[i+1].Indent > maxBulletIndent; i++ {
			if !lines[i+1].Comment {
				content += " " + lines[i+1].Raw
			}
		}
		e := entry{struck: strings.Count(content, strike) >= 2}
		content = text.OneLine(strings.ReplaceAll(content, strike, ""))
		e.Lesson = parseLesson(credited.ReplaceAllString(content, ""))
		if credit := credited.FindStringSubmatch(content); credit != nil {
			e.From = credit[1]
		}
		entries = append(entries, e)
	}
	return entries
}

// maxBulletIndent is that of a bullet at the top level. A line indented further continues one.
const maxBulletIndent = 1

func startsLesson(line markdown.Line) bool {
	return line.Item && line.Indent <= maxBulletIndent && line.Text != "" && !line.Code && !line.Quoted
}

// rejects reports whether the user has struck the lesson through.
func rejects(entries []entry, lesson Lesson) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return e.struck && alike(e.Text, lesson.Text) })
}

// Lessons lists the lessons that count, oldest first, and each once.
func (n Notebook) Lessons() []Lesson {
	var lessons []Lesson
	entries := n.entries()
	struck := immutable.Filter(entries, func(e entry) bool { return e.struck })
	for _, e := range entries {
		// Merging two sprints of the first release could leave a line twice.
		twice := slices.ContainsFunc(lessons, func(l Lesson) bool { return l.Text == e.Text && slices.Equal(l.For, e.For) })
		if !twice && !rejects(struck, e.Lesson) {
			lessons = append(lessons, e.Lesson)
		}
	}
	return lessons
}

// For lists what a role is told. Where that is too much, the sprints' oldest
// lessons give way, and the user's own never do.
func (n Notebook) For(role roles.Role) []Lesson {
	told := slices.DeleteFunc(n.Lessons(), func(l Lesson) bool { return !l.reaches(role) })
	excess := len(told) - maxTold
	return slices.DeleteFunc(told, func(l Lesson) bool {
		if l.From == "" || excess <= 0 {
			return false
		}
		excess--
		return true
	})
}

// Fresh leaves out the lessons that the notebook has or rejects.
func (n Notebook) Fresh(lessons []Lesson) []Lesson {
	entries := n.entries()
	return immutable.Filter(lessons, func(lesson Lesson) bool { return isFresh(entries, lesson) })
}

func isFresh(entries []entry, lesson Lesson) bool {
	return !rejects(entries, lesson) && !slices.ContainsFunc(entries, func(e entry) bool { return lesson.repeats(e.Lesson) })
}

// Add appends the newest of the fresh lessons, which come oldest first. One that was learned twice counts as of the later time.
func (n Notebook) Add(lessons ...Lesson) Notebook {
	entries := n.entries()
	var bullets []string
	for _, lesson := range slices.Backward(lessons) {
		if len(bullets) < maxLessons && isFresh(entries, lesson) {
			entries = append(entries, entry{Lesson: lesson})
			bullets = append(bullets, lesson.bullet())
		}
	}
	if len(bullets) == 0 {
		return n
	}
	slices.Reverse(bullets)
	return n + Notebook("\n"+strings.Join(bullets, ""))
}

func (l Lesson) bullet() string {
	if l.From == "" {
		return "- " + l.String() + "\n"
	}
	return "- " + l.String() + " (" + l.From + ")\n"
}

// maxRules is how many rules a tuner proposes at once.
const maxRules = 3

// NewRules returns what a tuner listed, less what the role's rules say already.
func NewRules(rules Notebook, items []string) []string {
	known := rules.entries()
	var fresh []string
	for _, item := range items {
		item = text.Clip(item, maxLesson)
		if len(fresh) < maxRules && !slices.ContainsFunc(known, func(e entry) bool { return alike(e.String(), item) }) {
			fresh = append(fresh, item)
			known = append(known, entry{Lesson: Lesson{Text: item}})
		}
	}
	return fresh
}
