// Package localpath keeps the directories of this machine out of what is
// recorded or sent. Where the text is read back, as from the journal, a marker
// such as [scrum:home] takes a directory's place, and the reader expands it to
// its own. Text for people gets a short form, such as ~.
package localpath

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
)

const (
	markerStart = "[scrum:"
	homeMarker  = markerStart + "home]"
	gitMarker   = markerStart + "git]"
	tempMarker  = markerStart + "tmp]"
	// checkoutMarker is for the main worktree, so that it means the same from each linked one.
	checkoutMarker = markerStart + "checkout]"
	linkedMarker   = markerStart + "linked-checkout]"
)

var (
	checkoutTop = regexp.MustCompile(`\[scrum:(?:linked-)?checkout\]/?`)
	// worktreeTop is the top of a job's worktree, on any machine.
	worktreeTop     = regexp.MustCompile(`\[scrum:worktrees-\w+\]/[\w.-]+(?:/_\b)*/[\w.-]*\w/?`)
	worktreesMarker = regexp.MustCompile(`\[scrum:worktrees-\w+\]`)
	shortForms      = strings.NewReplacer(homeMarker, "~", gitMarker, ".git", tempMarker, "$TMPDIR")
	// unescapeHTML gives what an encoder writes after SetEscapeHTML(false).
	unescapeHTML = strings.NewReplacer(inJSON("&"), "&", inJSON("<"), "<", inJSON(">"), ">")
)

// Map turns this machine's directories into markers, and back. It is safe for
// concurrent use. The zero Map knows no directory.
type Map struct {
	text, json spellings
	// directories pairs each marker with its directory, as JSON holds it.
	directories []string
}

// New returns the Map of a repository whose jobs have their worktrees in
// worktrees/SLOT/NAME, with any number of directories named _ between those two.
func New(repo *gitops.Repository, worktrees string) Map {
	var m Map
	m.add(homeMarker, os.Getenv("HOME"))
	m.add(checkoutMarker, repo.MainCheckout(), asEntered(repo.MainCheckout()))
	m.add(linkedMarker, repo.Root, asEntered(repo.Root))
	m.add(gitMarker, repo.CommonDir)
	m.add(tempMarker, os.TempDir())
	// A conversation resumes only in the very worktree where it began, so no other clone may expand this one.
	sum := sha256.Sum256([]byte(worktrees))
	m.add(fmt.Sprintf("%sworktrees-%x]", markerStart, sum[:4]), worktrees)

	longestFirst := func(a, b spelling) int { return cmp.Compare(len(b.path), len(a.path)) }
	slices.SortStableFunc(m.text, longestFirst)
	slices.SortStableFunc(m.json, longestFirst)
	return m
}

func (m *Map) add(marker, dir string, aliases ...string) {
	if !filepath.IsAbs(dir) {
		return
	}
	dir = filepath.Clean(dir)
	m.directories = append(m.directories, marker, inJSON(dir))

	resolved, _ := filepath.EvalSymlinks(dir)
	for _, path := range append(aliases, dir, resolved) {
		// A directory such as /tmp, /app or /root says nothing about anybody, and is also a word in routes and imports.
		if strings.Count(path, "/") < 2 {
			continue
		}
		for _, form := range []string{path, inJSON(path), (&url.URL{Path: path}).EscapedPath()} {
			m.text.add(form, marker)
			m.json.add(inJSON(form), marker)
			m.json.add(unescapeHTML.Replace(inJSON(form)), marker)
		}
	}
}

// asEntered returns the path by which the user's shell reached a directory that
// holds the current one, which may lead through a symbolic link.
func asEntered(dir string) string {
	current, _ := os.Getwd()
	for ; len(current) > 1; current = filepath.Dir(current) {
		if resolved, _ := filepath.EvalSymlinks(current); resolved == dir {
			return current
		}
	}
	return dir
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text) // a string always has an encoding
	return string(quoted[1 : len(quoted)-1])
}

// HideJSON puts markers in the place of the directories, in a document that encoding/json wrote.
func (m Map) HideJSON(data []byte) []byte { return []byte(m.json.replace(string(data))) }

// ExpandJSON undoes HideJSON, with this machine's directories. The marker of
// another clone's worktrees stays.
func (m Map) ExpandJSON(data []byte) []byte {
	if !bytes.Contains(data, []byte(markerStart)) {
		return data
	}
	for pair := range slices.Chunk(m.directories, 2) {
		data = bytes.ReplaceAll(data, []byte(pair[0]), []byte(pair[1]))
	}
	return data
}

// Shorten is for text that people read, and cannot be undone. A file in a checkout
// or a worktree is named from its top, and others from .git, ~ or $TMPDIR.
func (m Map) Shorten(text string) string {
	text = m.text.replace(text)
	if !strings.Contains(text, markerStart) {
		return text
	}
	text = fromTop(checkoutTop, TrimWorktrees(text))
	return shortForms.Replace(worktreesMarker.ReplaceAllLiteralString(text, "<worktrees>"))
}

// TrimWorktrees names the files of jobs' worktrees from their top, in text or
// JSON whose paths are hidden. It is for a reader who comes when those are gone.
func TrimWorktrees(hidden string) string { return fromTop(worktreeTop, hidden) }

func fromTop(top *regexp.Regexp, text string) string {
	return top.ReplaceAllStringFunc(text, func(found string) string {
		if strings.HasSuffix(found, "/") {
			return ""
		}
		return "."
	})
}

// ellipsis ends a text that was cut to a width.
const ellipsis = "…"

// nameContinues matches what follows a directory's path where a longer name only starts like it.
var nameContinues = regexp.MustCompile(`^[.-]?\w`)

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
		if nameContinues.MatchString(rest[:min(len(rest), 2)]) {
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
