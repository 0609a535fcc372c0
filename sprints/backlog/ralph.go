package backlog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
)

// object is a JSON object whose keys are taken out as they are understood.
type object map[string]any

var keySpelling = strings.NewReplacer("_", "", "-", "")

// take removes and returns the value of the first of the keys that is there, in any spelling.
func (o object) take(keys ...string) any {
	all := slices.Sorted(maps.Keys(o))
	for _, key := range keys {
		for _, written := range all {
			if value := o[written]; strings.EqualFold(keySpelling.Replace(written), key) {
				delete(o, written)
				return value
			}
		}
	}
	return nil
}

// rest writes what has not been taken, so that the agents still read it.
func (o object) rest() string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if value := strings.Join(texts(o[key]), "; "); value != "" {
			lines = append(lines, key+": "+value)
		}
	}
	return strings.Join(lines, "\n")
}

// texts returns the entries of a list, or a single value, as text.
func texts(value any) []string {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	return slices.DeleteFunc(immutable.Map(list, asText), func(entry string) bool { return entry == "" })
}

func asText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return strings.TrimSpace(value)
	}
	// What was decoded from JSON encodes again.
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// ralphStory is an entry of userStories.
type ralphStory struct {
	record
	priority float64
	// ordered is set where it has a key for its dependencies, even an empty one.
	ordered bool
}

func convertRalph(content string) (string, error) {
	plan, err := decodeJSON(content)
	if err != nil {
		return "", err
	}
	entries, _ := plan.take("userStories", "stories", "tasks").([]any)
	switch {
	case len(entries) == 0:
		return "", refuse(NoStories, 0, `the JSON has no stories: list them under "userStories", as in Ralph's prd.json`)
	case len(entries) > MaxStories:
		return "", refuse(TooLarge, 0, tooManyStories, MaxStories)
	}
	stories := make([]ralphStory, len(entries))
	taken := map[StoryID]bool{}
	for i, entry := range entries {
		if stories[i], err = readRalphStory(entry, i+1); err != nil {
			return "", err
		}
		id := recordID(stories[i].id)
		if taken[id] {
			return "", refuse(DuplicateStory, 0, "two stories have the id %.80s: give each an id of its own", id)
		}
		taken[id] = true
	}
	if !slices.ContainsFunc(stories, func(s ralphStory) bool { return s.ordered }) {
		chainByPriority(stories)
	}
	notes := plan.rest()
	if strings.Contains(notes, `"passes":false`) {
		return "", refuse(Malformed, 0, `the JSON has a second list of open stories: move them under "userStories"`)
	}
	title := cmp.Or(asText(plan.take("title", "name")), asText(plan.take("description")), asText(plan.take("project", "projectName")))
	return writeBacklog(ClipTitle(title), notes, immutable.Map(stories, func(s ralphStory) record { return s.record })), nil
}

func decodeJSON(content string) (object, error) {
	// Unmarshal checks all of the text, and the decoder keeps an id such as 1.10 as it is written.
	err := json.Unmarshal([]byte(content), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, refuse(Malformed, 1+strings.Count(content[:syntax.Offset-1], "\n"), "invalid JSON: %v: correct it", syntax)
	}
	decoder := json.NewDecoder(strings.NewReader(content))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, refuse(Malformed, 0, "invalid JSON: %v: correct it", err)
	}
	if plan, ok := value.(map[string]any); ok {
		return plan, nil
	}
	return object{"userStories": value}, nil
}

func readRalphStory(entry any, number int) (ralphStory, error) {
	fields, ok := entry.(map[string]any)
	if !ok {
		return ralphStory{}, refuse(Malformed, 0, `story %d is not an object: give it an "id", a "title" and "acceptanceCriteria"`, number)
	}
	o := object(fields)
	var s ralphStory
	s.id = cmp.Or(asText(o.take("id")), fmt.Sprintf("US-%d", number))
	description := asText(o.take("description"))
	s.title = cmp.Or(asText(o.take("title", "name")), ClipTitle(description))
	s.criteria = texts(o.take("acceptanceCriteria", "acceptance", "criteria"))
	blocks := o.take("blocks")
	s.blocks, s.ordered = idsIn(blocks), blocks != nil
	for _, key := range []string{"dependsOn", "dependencies", "deps", "depends", "blockedBy", "requires", "prerequisites", "needs", "after"} {
		needs := o.take(key)
		s.dependsOn, s.ordered = append(s.dependsOn, idsIn(needs)...), s.ordered || needs != nil
	}
	s.kind, s.status = asText(o.take("kind", "type")), asText(o.take("status"))
	switch passes := strings.ToLower(asText(o.take("passes", "done", "completed"))); {
	case passes == "true":
		s.status = "done"
	case passes != "false" && passes != "":
		return s, refuse(Malformed, 0, `"passes" of %.80s is %.40q: make it true or false`, s.id, passes)
	case passes == "false" && readStatus(s.status) == done:
		return s, refuse(Malformed, 0, `%.80s has the status %.40q, and "passes" is false: correct one of them`, s.id, s.status)
	}
	if asText(o.take("skipped", "skip")) == "true" && s.status != "done" {
		s.status = "skipped"
	}
	s.priority = rank(asText(o.take("priority")))
	s.notes = strings.TrimSpace(description + "\n\n" + o.rest())
	return s, s.check()
}

// idsIn reads a list of ids, or a text such as "US-1, US-2".
func idsIn(value any) []string {
	var ids []string
	for _, entry := range texts(value) {
		if !saysNone().MatchString(entry) {
			ids = append(ids, strings.Split(entry, ",")...)
		}
	}
	return ids
}

// rank orders priorities such as 2, "P2" and "high". Any other comes last.
func rank(priority string) float64 {
	if n, err := strconv.ParseFloat(strings.TrimLeft(priority, "Pp"), 64); err == nil {
		return n
	}
	if n := slices.Index([]string{"critical", "high", "medium", "low"}, strings.ToLower(priority)); n >= 0 {
		return float64(n)
	}
	return math.Inf(1)
}

// chainByPriority has each story wait for the one that Ralph would build before it.
// Its plans count on that order, and so state no dependencies.
func chainByPriority(stories []ralphStory) {
	var queue []*ralphStory
	for i, s := range stories {
		if progress := readStatus(s.status); progress != done && progress != dropped {
			queue = append(queue, &stories[i])
		}
	}
	slices.SortStableFunc(queue, func(a, b *ralphStory) int { return cmp.Compare(a.priority, b.priority) })
	for i := 1; i < len(queue); i++ {
		queue[i].dependsOn = []string{queue[i-1].id}
	}
}
