package report

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

const storyID = "[*`]*(?:(?i:stor(?:y|ies))[ =])?(?:[A-Za-z]+-[A-Z0-9][\\w.'-]*|[A-Z]*\\d[\\w.'-]*|[A-Z]'*)[*`]*"

// subject matches the story ids with which a remark starts.
var subject = lazy.Regexp(`^\(?` + storyID + `(?:(?:, and |, ?| and | & | ?/ ?| \+ )` + storyID + ")*\\)?[*`]*(?:\\s*[:—–]| -+ |$)")

// Remarks returns the entries with a tag, such as "- SCOPE_CREEP: US-1 — what":
// one for each story that an entry is about, or one with no story where it
// names none of these.
func Remarks(text, tag string, stories []backlog.StoryID) []verdicts.Remark {
	var remarks []verdicts.Remark
	for _, item := range Items(text, tag) {
		about, said := item, item
		if head := subject().FindString(item); head != "" {
			about, said = head, markdown.After(item, len(head))
		}
		if said != "" && saysNothing(said) {
			continue
		}
		named := mentioned(about, stories, about != item || said == "")
		if len(named) == 0 {
			remarks = append(remarks, verdicts.Remark{Text: item})
		}
		if said == "" {
			said = item
		}
		for _, story := range named {
			remarks = append(remarks, verdicts.Remark{Story: story, Text: said})
		}
	}
	return remarks
}

// mentioned returns those of the stories whose whole id is in the text, in the
// order given. An id that could be a word or a figure, such as A or 2, counts
// only after "Story", in a list of ids that follows it, or in a text of only ids.
func mentioned(text string, stories []backlog.StoryID, onlyIDs bool) []backlog.StoryID {
	anywhere, asStory := map[string]bool{}, map[string]bool{}
	for _, l := range markdown.Split(text) {
		listing := onlyIDs
		for _, word := range markdown.Words(l.Text) {
			word = strings.ToUpper(word)
			anywhere[word], asStory[word] = true, asStory[word] || listing
			listing = onlyIDs || word == "STORY" || word == "STORIES" || (listing && (word == "AND" || ordinary(word) || len(word) == 1))
		}
	}
	return slices.DeleteFunc(append([]backlog.StoryID(nil), stories...), func(story backlog.StoryID) bool {
		id := strings.ToUpper(string(story))
		return !asStory[id] && (!anywhere[id] || ordinary(id))
	})
}

// ordinary reports whether an id is also a word or a figure.
func ordinary(id string) bool {
	return id == "A" || id == "I" || strings.Trim(id, "0123456789.") == ""
}
