package lessons

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/roles"
)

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
		e.end, e.struck = i+1, strings.Count(content, strike) >= 2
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
			fresh, entries = append(fresh, lesson), append(entries, entry{Lesson: lesson})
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
		if kept++; kept > maxLessons {
			lines = slices.Delete(lines, e.first, e.end)
		}
	}
	return Notebook(strings.Join(lines, "\n") + "\n")
}

// NewRules returns what a tuner listed, less what the role's rules say already.
func NewRules(rules Notebook, items []string) []string {
	known := rules.entries()
	var fresh []string
	for _, item := range items {
		item = text.Clip(item, maxLesson)
		if len(fresh) < maxRules && !slices.ContainsFunc(known, func(e entry) bool { return alike(e.String(), item) }) {
			fresh, known = append(fresh, item), append(known, entry{Lesson: Lesson{Text: item}})
		}
	}
	return fresh
}

// maxRules is how many rules a tuner proposes at once.
const maxRules = 3
