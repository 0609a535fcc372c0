package backlog

import (
	"regexp"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/outline"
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
	usID       = regexp.MustCompile(`^(?i:US)(?:[-_]` + parts + `|\d+(?:[.-]\d+)*[a-z]?\b)`)
	storyID    = regexp.MustCompile(`^(?:[A-Za-z]*-?\d[\w.-]*|[A-Z]{1,2})'*$`)
	family     = regexp.MustCompile(`^([A-Z]+)-?\d`)
	padding    = regexp.MustCompile(`(^|\D)0+(\d)`)
	spacedID   = regexp.MustCompile(`\bUS (\d)`)
	listBreak  = regexp.MustCompile(`(?i)[,;/&+:—]|\.(?:\s|$)|\s-\s|\b(?:and|or|then)\b`)
	rangeMark  = regexp.MustCompile(`([\dA-Z'])(?:\s*(?:\.\.+|…)\s*|–| (?:through|thru|to) )((?:Story )?[\dA-Z])`)
	endOfNeeds = regexp.MustCompile(`(?i)\bnone\b|^\W*(?:n/a|nothing|no|nil|independent)\b|^\s*[—–]`)
)

// rangeWord stands for a range's mark among the words of a line.
const rangeWord = "through"

func newDirectory(sections []section) directory {
	d := directory{sections: sections, index: map[string]int{}, families: map[string]bool{}}
	for i, s := range sections {
		d.index[storyKey(string(s.id))] = i
		if m := family.FindStringSubmatch(string(s.id)); m != nil {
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
	return " " + padding.ReplaceAllString(usPrefix.ReplaceAllString(strings.ToUpper(id), "$1$2"), "$1$2")
}

func (d directory) find(id string) (int, bool) {
	if i, ok := d.index[id]; ok {
		return i, true
	}
	i, ok := d.index[storyKey(id)]
	return i, ok
}

// resolve returns the ids on a story's dependency lines: those of live stories, and the rest.
func (d directory) resolve(lines []string) (internal, external []sprints.StoryID) {
	seen := map[sprints.StoryID]bool{}
	for _, line := range lines {
		for _, name := range d.names(line) {
			id, list := sprints.StoryID(name), &external
			if i, ok := d.find(name); ok {
				if id = d.sections[i].id; !d.sections[i].dropped {
					list = &internal
				}
			}
			if !seen[id] {
				seen[id], *list = true, append(*list, id)
			}
		}
	}
	return internal, external
}

// names returns the ids on a line, outside parentheses and before any "none".
func (d directory) names(line string) []string {
	line = outline.Bare(withoutParentheses(line))
	if at := endOfNeeds.FindStringIndex(line); at != nil {
		line = line[:at[0]]
	}
	line = rangeMark.ReplaceAllString(spacedID.ReplaceAllString(line, "US-$1"), "$1 "+rangeWord+" $2")
	var names []string
	spanned := map[[2]int]bool{}
	for _, piece := range listBreak.Split(line, -1) {
		words := outline.Words(piece)
		previous, inRange := "", false
		for i, word := range words {
			announced := i > 0 && (strings.EqualFold(words[i-1], "story") || strings.EqualFold(words[i-1], "stories"))
			isRange := len(words) == 3 && words[1] == rangeWord
			id := d.id(word, announced || (inRange && previous != ""), len(words) == 1 || isRange)
			if id != "" && inRange {
				names = append(names, d.between(previous, id, spanned)...)
			}
			if id != "" {
				names, previous = append(names, id), id
			}
			inRange = word == rangeWord || (inRange && strings.EqualFold(word, "story"))
		}
	}
	return names
}

// id returns the id that a word is, or "". A word such as A or 2 is one only
// where "Story" announces it, or it stands alone and a story has it.
func (d directory) id(word string, announced, alone bool) string {
	_, known := d.find(word)
	m := family.FindStringSubmatch(word)
	switch {
	case known && (alone || announced || word == "I" || !ordinary(word)) && (word != "I" || alone || announced) && (len(word) > 1 || word == strings.ToUpper(word) || alone):
		return word
	case usID.MatchString(word):
		return usID.FindString(word)
	case storyID.MatchString(word) && (announced || (m != nil && d.families[m[1]])):
		return word
	}
	return ""
}

// ordinary reports whether an id could as well be a word or a figure.
func ordinary(word string) bool {
	return word == "A" || word == "I" || strings.Trim(word, "0123456789.") == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == ""
}

// between returns the live stories that the backlog has between two others, once for each pair.
func (d directory) between(first, last string, spanned map[[2]int]bool) []string {
	from, knowsFirst := d.find(first)
	to, knowsLast := d.find(last)
	if !knowsFirst || !knowsLast || from >= to || spanned[[2]int{from, to}] {
		return nil
	}
	spanned[[2]int{from, to}] = true
	var ids []string
	for _, s := range d.sections[from+1 : to] {
		if !s.dropped {
			ids = append(ids, string(s.id))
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
			opens, kept = append(opens, len(kept)), append(kept, ' ')
		case c == ')' && len(opens) > 0:
			kept, opens = kept[:opens[len(opens)-1]+1], opens[:len(opens)-1]
		default:
			kept = append(kept, c)
		}
	}
	return string(kept)
}
