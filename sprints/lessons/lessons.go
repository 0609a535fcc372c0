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
	// Path is the file of lessons, which users edit and sprints add to.
	Path = ".scrum/lessons.md"
	// MaxNotebook is the size of the largest such file, in bytes.
	MaxNotebook = 64 << 10
	// maxLessons is how many of the sprints' lessons it keeps.
	maxLessons = 40
	// maxTold is how many lessons one prompt has.
	maxTold = 15

	strike = "~~"

	notebookHeading = `# Lessons

Each bullet goes into the prompts of the roles before its colon, or with none,
of the product owner, the tech lead and the implementer. Edit freely. A lesson
that is struck through, with ~~ at both ends, is never told or learned again.
`
)

// Notebook is the text of a file of lessons: Markdown, with a lesson per bullet.
type Notebook string

// entry is one bullet, which fills the lines from first up to end.
type entry struct {
	Lesson
	struck     bool
	first, end int
}

var credited = regexp.MustCompile(` \((sprint-[^\s()]+)\)$`)

func (n Notebook) lines() []string {
	return strings.Split(strings.TrimRight(string(n), "\r\n"), "\n")
}

func (n Notebook) entries() []entry {
	var entries []entry
	// A lone CR must not start a line, since the indexes are those of n.lines.
	lines := markdown.Read(strings.ReplaceAll(string(n), "\r", " ")).Lines
	for i := 0; i < len(lines); i++ {
		if !startsLesson(lines[i]) {
			continue
		}
		e := entry{first: i}
		// The line's Text would lose the emoji and escapes that the user wrote.
		_, content, _ := strings.Cut(text.OneLine(lines[i].Raw), " ")
		for ; i+1 < len(lines) && lines[i+1].Indent > maxBulletIndent; i++ {
			if !lines[i+1].Comment {
				content += " " + lines[i+1].Raw
			}
		}
		e.end = i + 1
		e.struck = strings.Count(content, strike) >= 2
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
		// A merge of two sprints keeps the lines of both, which can leave one twice.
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
	var fresh []Lesson
	for _, lesson := range lessons {
		if !rejects(entries, lesson) && !slices.ContainsFunc(entries, func(e entry) bool { return lesson.repeats(e.Lesson) }) {
			fresh = append(fresh, lesson)
			entries = append(entries, entry{Lesson: lesson})
		}
	}
	return fresh
}

// Add appends the fresh lessons, and makes room by dropping the sprints' oldest.
// All else in the text stays as the user wrote it.
func (n Notebook) Add(lessons ...Lesson) Notebook {
	fresh := n.Fresh(lessons)
	if len(fresh) == 0 {
		return n
	}
	if strings.TrimSpace(string(n)) == "" {
		n = notebookHeading
	}
	lines, entries := n.lines(), n.entries()
	if len(entries) == 0 || entries[len(entries)-1].end < len(lines) {
		lines = append(lines, "")
	}
	for _, lesson := range fresh {
		line := "- " + lesson.String()
		if lesson.From != "" {
			line += " (" + lesson.From + ")"
		}
		lines = append(lines, line)
	}
	return Notebook(strings.Join(lines, "\n") + "\n").trimmed()
}

func (n Notebook) trimmed() Notebook {
	lines, kept := n.lines(), 0
	for _, e := range slices.Backward(n.entries()) {
		if e.From == "" || e.struck {
			continue
		}
		kept++
		if kept > maxLessons {
			lines = slices.Delete(lines, e.first, e.end)
		}
	}
	return Notebook(strings.Join(lines, "\n") + "\n")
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
