package backlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/internal/text"
)

// File is one of a directory of Backlog.md's tasks.
type File struct {
	Name string
	Data []byte
}

// task is a file of Backlog.md: front matter, and then chapters.
type task struct {
	record
	parent string
}

// JoinTasks makes one backlog of Backlog.md's task files, in the order of their
// ids. A dependency on one of the completed files is met. A file that is not a
// task is refused, unless it is a README.
func JoinTasks(files, completed []File) ([]byte, error) {
	tasks, err := readTasks(files)
	if err != nil {
		return nil, err
	}
	met := map[string]bool{}
	for _, file := range completed {
		// Old files need not be valid: at worst a dependency is named as missing.
		if t, err := readTaskFile(file); err == nil {
			met[taskNumber(t.id)] = true
		}
	}
	// A project that changes its prefix keeps "task-7" in its dependencies.
	byNumber := map[string]string{}
	for _, t := range tasks {
		byNumber[taskNumber(t.id)] = t.id
	}
	for i, t := range tasks {
		var needs []string
		for _, id := range t.dependsOn {
			if known := byNumber[taskNumber(id)]; known != "" || !met[taskNumber(id)] {
				needs = append(needs, cmp.Or(known, id))
			}
		}
		tasks[i].dependsOn = slices.Concat(needs, subtasks(tasks, t))
	}
	return []byte(writeBacklog("", "", immutable.Map(tasks, func(t task) record { return t.record }))), nil
}

// subtasks returns the ids of the subtasks that a parent waits for: all that are wanted, and do not wait for it.
func subtasks(tasks []task, parent task) []string {
	isParent := func(id string) bool { return taskNumber(id) == taskNumber(parent.id) }
	var ids []string
	for _, t := range tasks {
		if t.parent == "" || !isParent(t.parent) || readStatus(t.status) == dropped {
			continue
		}
		if slices.ContainsFunc(t.dependsOn, isParent) {
			return nil
		}
		ids = append(ids, t.id)
	}
	return ids
}

func readTasks(files []File) ([]task, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return strings.EqualFold(f.Name, "readme.md") })
	switch {
	case len(files) == 0:
		return nil, refuse(NoStories, 0, "the directory has no tasks of Backlog.md: give one file of a plan")
	case len(files) > MaxStories:
		return nil, refuse(TooLarge, 0, tooManyStories, MaxStories)
	}
	var tasks []task
	fileOf := map[StoryID]string{}
	for _, file := range files {
		t, err := readTaskFile(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		if other, taken := fileOf[recordID(t.id)]; taken {
			return nil, refuse(DuplicateStory, 0, "%s and %s have the same id: give each task an id of its own", other, file.Name)
		}
		fileOf[recordID(t.id)] = file.Name
		tasks = append(tasks, t)
	}
	slices.SortStableFunc(tasks, func(a, b task) int {
		return slices.CompareFunc(strings.Split(taskNumber(a.id), "."), strings.Split(taskNumber(b.id), "."), func(x, y string) int {
			return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		})
	})
	return tasks, nil
}

func readTaskFile(file File) (task, error) {
	content, err := decode(file.Data)
	if err != nil {
		return task{}, err
	}
	t, ok, err := readTask(content)
	if err == nil && !ok {
		err = refuse(NoStories, 0, "not a task of Backlog.md, whose front matter has an id, a title and a status: move it out of the directory, or give one file of a plan")
	}
	return t, err
}

var taskPrefix = lazy.Regexp(`^\pL+-(\d)`)

// taskNumber is the same for task-7, BACK-007 and 7.
func taskNumber(id string) string {
	return storyKey(taskPrefix().ReplaceAllString(id, "$1"))
}

var (
	taskKey = lazy.Regexp(`^(id|title|status):`)
	// Backlog.md reads an unquoted "@name", which YAML does not allow.
	personKey  = lazy.Regexp(`^(?:assignee|reporter):|^\s*- @`)
	itemNumber = lazy.Regexp(`^#\d+ +`)
)

// readTask reads a file with a task's front matter. One that has stories of its own is a backlog.
func readTask(content string) (_ task, ok bool, _ error) {
	if !strings.HasPrefix(strings.TrimSpace(content), "---") {
		return task{}, false, nil
	}
	all := markdown.Split(content)
	end := frontMatterEnd(all)
	var head strings.Builder
	keys := map[string]bool{}
	for _, l := range all[:max(end-1, 0)] {
		if m := taskKey().FindStringSubmatch(l.Raw); m != nil {
			keys[m[1]] = true
		}
		if !personKey().MatchString(l.Raw) {
			head.WriteString(strings.ReplaceAll(l.Raw, "\u00a0", " "))
		}
		head.WriteString("\n")
	}
	if len(keys) < 3 {
		return task{}, false, nil
	}
	body := markdown.Read(markdown.Join(all[end:])).Lines
	if slices.ContainsFunc(body, opensStory) && !slices.ContainsFunc(body, opensTaskCriteria) {
		return task{}, false, nil
	}
	var front struct {
		ID, Title, Status, Type string
		Dependencies            []string
		Parent                  string `yaml:"parent_task_id"`
		References              []string
	}
	if err := yaml.Unmarshal([]byte(head.String()), &front); err != nil {
		return task{}, true, refuse(Malformed, 0, "invalid front matter: %s: correct it", text.OneLine(strings.TrimPrefix(err.Error(), "yaml: ")))
	}
	t := task{record{id: front.ID, title: front.Title, status: front.Status, kind: front.Type, dependsOn: front.Dependencies}, front.Parent}
	t.notes, t.criteria = splitTask(body)
	if len(front.References) > 0 {
		t.notes += "\n\nReferences: " + strings.Join(front.References, ", ")
	}
	return t, true, t.check()
}

func opensStory(l markdown.Line) bool { return !l.Code && looksLikeStory(l) }

func opensTaskCriteria(l markdown.Line) bool {
	return l.Heading == lowestChapter && criteriaLabel().MatchString(markdown.Bare(l.Text))
}

// splitTask takes the items of the chapter of criteria out of a task's body.
func splitTask(body []markdown.Line) (notes string, criteria []string) {
	var rest []markdown.Line
	var entries [][]string
	// level is that of the criteria's heading while they last, and indent that of the last criterion.
	level, indent := 0, -1
	for _, l := range body {
		if l.Heading > 0 && l.Heading <= level {
			level = 0
		}
		switch {
		case l.Comment:
		case l.Heading > 0 && criteriaLabel().MatchString(markdown.Bare(l.Text)):
			level, indent = l.Heading, -1
		case level > 0 && l.Item && !l.Code && (indent < 0 || l.Indent <= indent):
			entries = append(entries, []string{itemNumber().ReplaceAllString(l.Text, "")})
			indent = l.Indent
		case level > 0 && indent >= 0 && l.Indent > indent:
			entries[len(entries)-1] = append(entries[len(entries)-1], l.Raw)
		case !l.Blank() || (len(rest) > 0 && !rest[len(rest)-1].Blank()):
			rest = append(rest, l)
		}
	}
	return markdown.Join(rest), immutable.Map(entries, func(lines []string) string { return strings.Join(lines, " ") })
}
