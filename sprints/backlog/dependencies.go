package backlog

import (
	"slices"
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
}

var (
	usID    = lazy.Regexp(`^(?i:US)(?:[-_]` + parts + `|\d+(?:[.-]\d+)*[a-z]?\b)`)
	storyID = lazy.Regexp(`^(?:[A-Za-z]*-?\d[\w.-]*|[A-Z]{1,2})'*$`)
	// An id that could as well be a word or a figure.
	ordinary   = lazy.Regexp(`^(?:A|I|[\d.]+|[a-z]+)$`)
	family     = lazy.Regexp(`^([A-Z]+)-?\d`)
	padding    = lazy.Regexp(`(^|\D)0+(\d)`)
	spacedID   = lazy.Regexp(`\bUS (\d)`)
	listBreak  = lazy.Regexp(`(?i)[,;/&+:—]|\.(?:\s|$)|\s-\s|\b(?:and|or|then)\b`)
	rangeMark  = lazy.Regexp(`([\dA-Z'])(?:\s*(?:\.\.+|…)\s*|–| (?:through|thru|to) )((?:Story )?[\dA-Z])`)
	endOfNeeds = lazy.Regexp(`(?i)\bnone\b|^\W*n/a\b`)
)

// rangeWord stands for a range's mark among the words of a line.
const rangeWord = "through"

func newDirectory(sections []section) directory {
	d := directory{sections: sections, index: map[string]int{}, families: map[string]bool{}}
	for i, s := range sections {
		d.index[storyKey(string(s.id))] = i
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

func (d directory) find(id string) (int, bool) {
	if i, ok := d.index[id]; ok {
		return i, true
	}
	i, ok := d.index[storyKey(id)]
	return i, ok
}

// resolve returns the ids on a story's dependency lines: those of live stories, and the rest.
func (d directory) resolve(lines []string) (internal, external []StoryID) {
	seen, spanned := map[StoryID]bool{}, make([]bool, len(d.sections))
	for _, line := range lines {
		for _, name := range d.names(line, spanned) {
			id, list := StoryID(name), &external
			if i, ok := d.find(name); ok {
				id = d.sections[i].id
				if !d.sections[i].dropped {
					list = &internal
				}
			}
			if !seen[id] {
				seen[id] = true
				*list = append(*list, id)
			}
		}
	}
	return internal, external
}

// names returns the ids on a line, outside parentheses and before any "none".
func (d directory) names(line string, spanned []bool) []string {
	line = markdown.Bare(withoutParentheses(line))
	if at := endOfNeeds().FindStringIndex(line); at != nil {
		line = line[:at[0]]
	}
	line = rangeMark().ReplaceAllString(spacedID().ReplaceAllString(line, "US-$1"), "$1 "+rangeWord+" $2")
	var names []string
	for _, piece := range listBreak().Split(line, -1) {
		words := markdown.Words(piece)
		previous, inRange := "", false
		for i, word := range words {
			inRange = inRange && previous != ""
			if id := d.id(word, inRange || (i > 0 && isStoryWord(words[i-1])), i == 0 && isSubject(words)); id != "" {
				if inRange {
					names = append(names, d.between(previous, id, spanned)...)
				}
				names = append(names, id)
				previous = id
			}
			inRange = word == rangeWord || (inRange && isStoryWord(word))
		}
	}
	return names
}

func isStoryWord(word string) bool {
	return strings.EqualFold(word, "story") || strings.EqualFold(word, "stories")
}

// isSubject reports whether the first word stands alone or is spoken of, as in "A must land".
func isSubject(words []string) bool {
	return len(words) == 1 || slices.Contains([]string{rangeWord, "must", "should", "is", "are", "has", "lands", "first", "for"}, words[1])
}

// id returns the id that a word is, or "". A word such as A or 2 is one only
// where "Story" announces it, or where it is the subject and a story has it.
func (d directory) id(word string, announced, subject bool) string {
	_, known := d.find(word)
	m := family().FindStringSubmatch(word)
	switch {
	case known && (announced || subject || !ordinary().MatchString(word)):
		return word
	case usID().MatchString(word):
		return usID().FindString(word)
	case storyID().MatchString(word) && (announced || (m != nil && d.families[m[1]])):
		return word
	}
	return ""
}

// between returns the live stories that stand between two others, except
// those that an earlier range has spanned.
func (d directory) between(first, last string, spanned []bool) []string {
	from, knowsFirst := d.find(first)
	to, knowsLast := d.find(last)
	if !knowsFirst || !knowsLast {
		return nil
	}
	var ids []string
	for i := from + 1; i < to; i++ {
		if !spanned[i] && !d.sections[i].dropped {
			spanned[i] = true
			ids = append(ids, string(d.sections[i].id))
		}
	}
	return ids
}

// withoutParentheses removes remarks in parentheses. One that is never closed stays.
func withoutParentheses(text string) string {
	var kept []byte
	var opens []int
	for i := range len(text) {
		switch c := text[i]; {
		case c == '(':
			opens = append(opens, len(kept))
			kept = append(kept, ' ')
		case c == ')' && len(opens) > 0:
			kept = kept[:opens[len(opens)-1]+1]
			opens = opens[:len(opens)-1]
		default:
			kept = append(kept, c)
		}
	}
	return string(kept)
}
