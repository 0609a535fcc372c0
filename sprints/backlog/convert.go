package backlog

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/internal/text"
)

// record is a story that another tool holds as data.
type record struct {
	id, title, status, kind string
	// notes is all else that the tool says of it.
	notes             string
	criteria          []string
	dependsOn, blocks []string
}

var jsonStart = lazy.Regexp(`^\s*(?:\{\s*["}]|\[\s*\{)`)

// asMarkdown writes Ralph's prd.json or a task of Backlog.md as a backlog, and returns any other text as it is.
func asMarkdown(content string) (string, error) {
	if jsonStart().MatchString(content) {
		return convertRalph(content)
	}
	task, ok, err := readTask(content)
	if !ok || err != nil {
		return content, err
	}
	return writeBacklog(task.title, "", []record{task.record}), nil
}

// check refuses a status that leaves open whether the story is done. Parse would
// too, but with the number of a line that the user has never seen.
func (r record) check() error {
	if readStatus(r.status) == unclear {
		return refuse(Malformed, 0, "%.80s has the status %.40q, and so may be done already: mark it as done, or as to do", r.id, r.status)
	}
	return nil
}

func writeBacklog(title, notes string, records []record) string {
	var b strings.Builder
	if title != "" {
		fmt.Fprintf(&b, "Title: %s\n\n", text.OneLine(title))
	}
	b.WriteString(fenced(notes))
	for _, r := range records {
		r.write(&b)
	}
	return b.String()
}

func (r record) write(b *strings.Builder) {
	id := recordID(r.id)
	fmt.Fprintf(b, "### %s: %s\n**Status:** %s\n", recordName(r.id), text.OneLine(r.title), cmp.Or(text.OneLine(r.status), "to do"))
	if progress := readStatus(r.status); progress == done || progress == dropped {
		// Every agent is shown what is outside the sprint's stories.
		b.WriteString("\n")
		return
	}
	if kind := kinds[strings.ToLower(r.kind)]; kind != "" {
		fmt.Fprintf(b, "**Kind:** %s\n", kind)
	}
	fmt.Fprintf(b, "**Dependencies:** %s\n", cmp.Or(text.List(immutable.Map(r.dependsOn, recordName)), "none"))
	if len(r.blocks) > 0 {
		fmt.Fprintf(b, "**Blocks:** %s\n", text.List(immutable.Map(r.blocks, recordName)))
	}
	b.WriteString("\n" + fenced(r.notes))
	for n, criterion := range r.criteria {
		fmt.Fprintf(b, "- %s%d: %s\n", prefix(id), n+1, text.OneLine(criterion))
	}
	b.WriteString("\n")
}

var notInID = lazy.Regexp(`[^A-Z\d]+`)

// recordID returns a tool's id in capitals, or else the nearest that a heading can have.
func recordID(id string) StoryID {
	id = strings.ToUpper(strings.TrimSpace(id))
	if h, ok := readHeading("Story " + id + ": title"); ok && string(h.id) == id && !strings.ContainsAny(id, "_'") {
		return h.id
	}
	return StoryID("US-" + strings.TrimPrefix(strings.Trim(notInID().ReplaceAllString(id, "-"), "-"), "US-"))
}

func recordName(id string) string {
	name := string(recordID(id))
	if strings.HasPrefix(name, "US-") {
		return name
	}
	return "Story " + name
}

// fenced sets a text apart, so that no line of it can pass for a heading, a field or a criterion.
func fenced(notes string) string {
	notes = markdown.Join(markdown.Split(notes))
	if notes == "" {
		return ""
	}
	longest, run := 2, 0
	for _, r := range notes {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "text\n" + notes + "\n" + fence + "\n\n"
}
