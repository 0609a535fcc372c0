package localpath

import (
	"regexp"
	"slices"
	"strings"
)

// ellipsis ends a text that was cut to a width.
const ellipsis = "…"

// nameGoesOn matches what follows a directory's path where a longer name only starts like it.
var nameGoesOn = regexp.MustCompile(`^[.-]?\w`)

// spelling is one way in which a directory is written.
type spelling struct {
	path, marker string
}

type spellings []spelling

// add keeps the first marker of a path.
func (s *spellings) add(path, marker string) {
	if !slices.ContainsFunc(*s, func(known spelling) bool { return known.path == path }) {
		*s = append(*s, spelling{path, marker})
	}
}

// replace needs the longest path first, since one directory lies in another. It
// does not look at what precedes a path, which may be file://, -I or a colour code.
func (s spellings) replace(text string) string {
	for _, spelling := range s {
		text = spelling.replace(text)
	}
	pieces := strings.Split(text, ellipsis)
	for i, piece := range pieces[:len(pieces)-1] {
		pieces[i] = s.withoutCutPath(piece)
	}
	return strings.Join(pieces, ellipsis)
}

func (s spelling) replace(text string) string {
	before, rest, found := strings.Cut(text, s.path)
	if !found {
		return text
	}
	var out strings.Builder
	for ; found; before, rest, found = strings.Cut(rest, s.path) {
		out.WriteString(before)
		if nameGoesOn.MatchString(rest[:min(len(rest), 2)]) {
			out.WriteString(s.path)
		} else {
			out.WriteString(s.marker)
		}
	}
	return out.String() + before
}

// withoutCutPath drops the start of a directory's path from the end of a text.
func (s spellings) withoutCutPath(text string) string {
	cut := 0
	for _, spelling := range s {
		for length := len(spelling.path) - 1; length > cut; length-- {
			if start := spelling.path[:length]; strings.HasSuffix(text, start) && strings.Count(start, "/") >= 2 {
				cut = length
			}
		}
	}
	return text[:len(text)-cut]
}
