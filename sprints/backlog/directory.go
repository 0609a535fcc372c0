package backlog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// directory finds the stories that a dependency line names.
type directory struct {
	sections []section
	// index has each story by its id, and by the key of its id.
	index map[string]int
	// families holds what the ids start with, such as "PROJ".
	families map[string]bool
	// titles has each story by its title in lower case, and chapters the stories of
	// "phase 2", or of a task that only gathers its subtasks, by the key of its id.
	titles   map[string]int
	chapters map[string][]int
	// spanned counts the stories that ranges and chapters have stood for.
	spanned int
}

// maxSpanned keeps a backlog of nothing but ranges from taking quadratic time.
const maxSpanned = 2 * MaxStories * MaxStories

var (
	usID    = lazy.Regexp(`^(?i:US)(?:[-_]` + parts + `|\d+(?:[.-]\d+)*[a-z]?\b)`)
	storyID = lazy.Regexp(`^(?:[A-Za-z]*-?\d[\w.-]*|[A-Z]{1,2})'*$`)
	// An id that could as well be a word or a figure.
	ordinary  = lazy.Regexp(`^(?:A|I|[\d.]+|[a-z]+)$`)
	dotted    = lazy.Regexp(`^\d+\.\d+$`)
	family    = lazy.Regexp(`^([A-Z]+)-?\d`)
	padding   = lazy.Regexp(`(^|\D)0+(\d)`)
	spacedID  = lazy.Regexp(`\bUS (\d)`)
	listBreak = lazy.Regexp(`(?i)[,;/&+:—]|\.(?:\s|$)|\s-\s|\b(?:and|or|then)\b`)
	rangeMark = lazy.Regexp(`([\dA-Z'])(?:\s*(?:\.\.+|…)\s*|–| (?:through|thru|to) )((?:[Ss]tory |[Tt]ask )?[\dA-Z])`)
	// A dash with spaces around it more often starts a remark, as in "US-1 - 2 endpoints".
	spacedRange = lazy.Regexp(`(?i)((?:stories|tasks) [\d.]+) [–-] (\d)|(\d) [–-] ((?:story|task) \d)`)
	storyNoun   = lazy.Regexp(`(?i)^(?:stor(?:y|ies)|tasks?|requirements?)$`)
	chapterID   = lazy.Regexp(`\b((?i:epic|phase|chunk|milestone|part|wave|stage))(?i:s)? #?((?:\d+|[A-Z])\b(?:(?:,? and |, | ?[&–-] ?)\d+\b)*)(\.\d)?`)
	relative    = lazy.Regexp(`(?i)\b(?:(all(?: of)?(?: the)? |every(?:thing)? )(previous|prior|preceding|earlier|above|other|else|remaining|later|following|subsequent)` +
		`(?: (?:stor(?:y|ies)|tasks?|requirements?)\b|\W*$)|(previous|prior|preceding|next|following) (?:story|task|requirement|one)\b|(previous|prior|preceding|earlier) (?:stories|tasks)\b)`)
	numberRange = lazy.Regexp(`^(.*\d)-((?:[A-Z]+-?)?\d[\d.]*)$`)
)

// rangeWord stands for a range's mark among the words of a line.
const rangeWord = "through"

func newDirectory(lines []markdown.Line, sections []section) *directory {
	d := &directory{sections: sections, index: map[string]int{}, families: map[string]bool{}, titles: map[string]int{}, chapters: map[string][]int{}}
	for i, s := range sections {
		d.index[storyKey(string(s.id))] = i
		if s.task {
			d.index[storyKey("T"+string(s.id))], d.index[storyKey("Task-"+string(s.id))] = i, i
		}
		d.titles[titleKey(s.title)] = i
		for _, at := range s.chapters {
			name := chapterName(lines[at])
			if m := chapterID().FindStringSubmatch(name); m != nil && strings.HasPrefix(name, m[0]) {
				key := strings.ToLower(m[1] + " " + m[2])
				d.chapters[key] = append(d.chapters[key], i)
			} else if h, ok := readHeading(name); ok && h.naming >= labelled {
				key := storyKey(string(h.id))
				d.chapters[key] = append(d.chapters[key], i)
			}
		}
		if m := family().FindStringSubmatch(string(s.id)); m != nil {
			d.families[m[1]] = true
		}
	}
	for i, s := range sections {
		d.index[string(s.id)] = i
	}
	return d
}

// storyKey is the same for US-1, us-01, US1 and the 1 of "Story 1".
func storyKey(id string) string {
	return " " + padding().ReplaceAllString(usPrefix().ReplaceAllString(strings.ToUpper(id), "$1$2"), "$1$2")
}

func titleKey(title string) string {
	return strings.ToLower(strings.Join(markdown.Words(title), " "))
}

func (d *directory) find(id string) (int, bool) {
	if i, ok := d.index[id]; ok {
		return i, true
	}
	i, ok := d.index[storyKey(id)]
	return i, ok
}

// names returns the ids in a text that the story at self holds.
func (d *directory) names(text string, self int) []string {
	text = spacedRange().ReplaceAllString(text, "$1$3–$2$4")
	text = rangeMark().ReplaceAllString(spacedID().ReplaceAllString(text, "US-$1"), "$1 "+rangeWord+" $2")
	names := d.ids(text)
	if len(names) > 0 {
		// In "Story 1.2 of Epic 1", the chapter only says where the story is.
		text = ofChapter().ReplaceAllString(text, "")
	}
	for _, m := range chapterID().FindAllStringSubmatch(text, -1) {
		if m[3] == "" {
			names = append(names, d.inChapters(m[1], m[2], self)...)
		}
	}
	if m := relative().FindStringSubmatch(text); m != nil && len(names) == 0 {
		return d.beside(self, strings.ToLower(m[2]+m[3]+m[4]), m[3] == "")
	}
	return names
}

var ofChapter = lazy.Regexp(`(?i)\b(?:of|in|from) \w+ \w+|\w+ \w+[,:]? (?:story|task) `)

// ids returns the stories that a text names by their ids or their titles.
func (d *directory) ids(text string) []string {
	var names []string
	// listed is set while the pieces go on from "Tasks 1", as in "Tasks 1, 2 and 4".
	listed := false
	for _, piece := range listBreak().Split(chapterID().ReplaceAllString(text, ","), -1) {
		words := d.splitRanges(markdown.Words(piece))
		before := len(names)
		previous, inRange := "", false
		for i, word := range words {
			inRange = inRange && previous != ""
			announced := inRange || (i > 0 && storyNoun().MatchString(words[i-1]))
			if id := d.id(word, announced || (listed && len(words) == 1), i == 0 && (listed || isSubject(words))); id != "" {
				if inRange {
					names = append(names, d.between(previous, id)...)
				}
				names = append(names, id)
				previous, listed = id, listed || announced
			}
			inRange = word == rangeWord || (inRange && storyNoun().MatchString(word))
		}
		if i, ok := d.titles[titleKey(piece)]; ok && len(names) == before && len(words) > 0 {
			names = append(names, string(d.sections[i].id))
		}
		listed = listed && (len(names) > before || len(words) == 0)
	}
	return names
}

// splitRanges reads "1-3" as a range where that is not an id, and both its ends are.
func (d *directory) splitRanges(words []string) []string {
	var split []string
	for _, word := range words {
		_, known := d.find(word)
		if m := numberRange().FindStringSubmatch(word); m != nil && !known && d.has(m[1]) && d.has(m[2]) {
			split = append(split, m[1], rangeWord, m[2])
		} else {
			split = append(split, word)
		}
	}
	return split
}

func (d *directory) has(id string) bool {
	_, ok := d.find(id)
	return ok
}

// inChapters returns the stories of "Phases 1 and 2". A chapter that the backlog
// lacks stands for itself, and of a story's own only the earlier stories count.
func (d *directory) inChapters(word, numbers string, self int) []string {
	var names []string
	for _, number := range expandNumbers(numbers) {
		stories, ok := d.chapters[strings.ToLower(word+" "+number)]
		if !ok {
			names = append(names, word+" "+number)
		}
		if at, own := slices.BinarySearch(stories, self); own {
			stories = stories[:at]
		}
		d.spanned++
		if d.spanned > maxSpanned {
			return nil
		}
		for _, i := range stories {
			names = append(names, d.span(i, i+1)...)
		}
	}
	return names
}

// expandNumbers reads "1, 3-5" as 1, 3, 4 and 5.
func expandNumbers(list string) []string {
	const longestRange = 50
	var numbers []string
	for _, word := range markdown.Words(strings.NewReplacer("–", "-", " - ", "-", " and ", " ").Replace(list)) {
		var from, to int
		if n, _ := fmt.Sscanf(word, "%d-%d", &from, &to); n < 2 || to-from > longestRange {
			numbers = append(numbers, word)
			continue
		}
		for n := range max(to-from+1, 0) {
			numbers = append(numbers, strconv.Itoa(from+n))
		}
	}
	return numbers
}

// beside returns the stories that "previous" or "next" stands for: all on that side, or the nearest.
func (d *directory) beside(self int, side string, all bool) []string {
	earlier, later := d.span(0, self), d.span(self+1, len(d.sections))
	if !all {
		earlier, later = earlier[max(len(earlier)-1, 0):], later[:min(len(later), 1)]
	}
	switch side {
	case "other", "else":
		return append(earlier, later...)
	case "next", "later", "following", "subsequent", "remaining":
		return later
	}
	return earlier
}

// isSubject reports whether the first word stands alone or is spoken of, as in "A must land".
func isSubject(words []string) bool {
	verbs := []string{rangeWord, "must", "should", "is", "are", "has", "lands", "first", "for", "done", "complete", "completed"}
	return len(words) == 1 || slices.Contains(verbs, words[1])
}

// id returns the id that a word is, or "". A word such as A or 2 is one only
// where "Story" announces it, or where it is the subject and a story has it.
func (d *directory) id(word string, announced, subject bool) string {
	_, known := d.find(word)
	m := family().FindStringSubmatch(word)
	switch {
	case known && (announced || subject || !ordinary().MatchString(word)):
		return word
	case usID().MatchString(word):
		return usID().FindString(word)
	case subject && dotted().MatchString(word) && dotted().MatchString(string(d.sections[0].id)):
		return word
	case storyID().MatchString(word) && (announced || (m != nil && d.families[m[1]])):
		return word
	}
	return ""
}

// between returns the stories that stand between two others.
func (d *directory) between(first, last string) []string {
	from, knowsFirst := d.find(first)
	to, knowsLast := d.find(last)
	if !knowsFirst || !knowsLast {
		return nil
	}
	return d.span(from+1, to)
}

// span returns the ids from one index up to another, without those of dropped stories.
func (d *directory) span(from, to int) []string {
	var ids []string
	for i := from; i < to && d.spanned <= maxSpanned; i++ {
		d.spanned++
		if !d.sections[i].dropped {
			ids = append(ids, string(d.sections[i].id))
		}
	}
	return ids
}
