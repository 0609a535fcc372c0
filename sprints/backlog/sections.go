package backlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// section is a story's part of the document.
type section struct {
	heading
	body
	first int
	lines []markdown.Line
	// level is that of its heading, and under the heading of the part of the document that it is in.
	level int
	under string
	// inAside is set where that part speaks of stories and does not define them.
	inAside bool
}

// noHeading is the level of a story that opens with a plain line, below every real heading.
const noHeading = 7

// lowestChapter is the lowest level at which a heading is usually about the whole sprint.
const lowestChapter = 2

// notNow matches the headings of work that is not for this sprint.
const notNow = `non-?goal|out[ -]of[ -]scope|not (?:in|doing)|deferred|descoped|left for|later|next sprint|future`

// longestLabel is how much of a heading says what is under it.
const longestLabel = 100

var (
	// Parts of a backlog that speak of stories and do not define them.
	aside = lazy.Regexp(`(?i)^(?:\d+\. )?(?:sprint |open |process |key )?(?:` + notNow + `|progress|status|outcome|result|review|retro|` +
		`note|question|risk|assumption|decision|changelog|dependenc|definition of done)`)
	postponed   = lazy.Regexp(`(?i)^(?:\d+\. )?(?:` + notNow + `)`)
	droppedPart = lazy.Regexp(`(?i)^dropped(?: stories| items| from .*| \(.*)?$`)
	// Headings that people put at the level of the story that they belong to.
	storyPart = lazy.Regexp(`(?i)^(?:description|context|details|user story|acceptance(?: criteria| tests)?)\W*$`)
	// A closing line, whatever its role.
	closingLine = lazy.Regexp("^[*_` ]*(?:[A-Za-z ]+[*_]*[:—–-][*_` ]*)?RESULT_[\\w.'-]+=")
)

// findStories returns the stories of a document, which it first takes out of
// a fence if that is around all of them.
func findStories(doc markdown.Document) (markdown.Document, []section) {
	sections := split(doc.Lines)
	wrapper := slices.IndexFunc(doc.Fences, func(f markdown.Fence) bool {
		return slices.ContainsFunc(doc.Lines[f.First:f.Last+1], looksLikeStory)
	})
	if wrapper < 0 {
		return doc, sections
	}
	// A fence inside the wrapper ends it early, and leaves the last one open.
	broken := slices.ContainsFunc(doc.Fences, func(f markdown.Fence) bool { return !f.Closed })
	if len(sections) == 0 || (broken && doc.Fences[wrapper].First < sections[0].first) {
		doc = doc.Unwrap(doc.Fences[wrapper])
		sections = split(doc.Lines)
	}
	return doc, sections
}

func looksLikeStory(l markdown.Line) bool {
	if !strings.HasPrefix(strings.TrimSpace(l.Raw), "#") {
		return false
	}
	h, ok := readHeading(l.Text)
	return ok && h.naming != numbered
}

func split(lines []markdown.Line) []section {
	all := bound(lines, candidates(lines))
	stories := sift(all)
	if len(stories) == len(all) {
		return all
	}
	// A candidate that is not a story must not cut short the story before it.
	return bound(lines, stories)
}

// candidates returns every line that could open a story.
func candidates(lines []markdown.Line) []section {
	var (
		found   []section
		parents [noHeading]string
		// within is the level of the story with a heading that the line is in.
		within int
	)
	for i, l := range lines {
		if l.Code || l.Quoted || l.Text == "" {
			continue
		}
		h, ok := readHeading(l.Text)
		s := section{heading: h, first: i, level: l.Heading}
		if l.Heading == 0 {
			s.level = noHeading
			ok = ok && h.naming == explicit && h.title != "" && (within == 0 || (!l.Item && strings.HasPrefix(l.Text, "**")))
		} else if l.Heading <= within {
			within = 0
		}
		for _, parent := range parents[2:max(s.level, 2)] {
			s.under = cmp.Or(parent, s.under)
		}
		if l.Heading > 0 {
			clear(parents[l.Heading:])
			parents[l.Heading] = markdown.Bare(l.Text[:min(len(l.Text), longestLabel)])
		}
		if !ok || (within > 0 && h.naming != explicit) {
			continue
		}
		if l.Heading > 0 && h.naming == explicit {
			within = l.Heading
		}
		s.dropped = s.dropped || droppedPart().MatchString(s.under)
		s.inAside = aside().MatchString(s.under)
		found = append(found, s)
	}
	return found
}

// bound gives each start its lines, and reads them.
func bound(lines []markdown.Line, starts []section) []section {
	sections := slices.Clone(starts)
	for i := range sections {
		s, end := &sections[i], len(lines)
		if i+1 < len(sections) {
			end = sections[i+1].first
		}
		s.lines = lines[s.first:end]
		s.lines = s.lines[:s.length()]
		s.body = readBody(s.heading, s.lines)
		s.dropped = s.dropped || s.statusDropped
	}
	return sections
}

// length returns the number of lines before a heading that ends the story.
// A story is flat if its parts have headings of its own level.
func (s section) length() int {
	flat, hasCriteria := false, false
	for i, l := range s.lines {
		_, _, isCriterion := readCriterion(l)
		hasCriteria = hasCriteria || (isCriterion && !l.Code)
		if i == 0 || l.Heading == 0 || l.Heading > s.level || isCriterion || underlinedByChance(l) {
			continue
		}
		switch name := markdown.Bare(l.Text); {
		case l.Heading < min(s.level, lowestChapter+1):
			return i
		case !hasCriteria && storyPart().MatchString(name):
			flat = true
		case dependencyLabel().MatchString(name) && (flat || l.Heading > lowestChapter):
		case !flat || l.Heading < s.level || aside().MatchString(name):
			return i
		}
	}
	return len(s.lines)
}

// underlinedByChance reports whether a line is a heading only because a rule follows it too closely.
func underlinedByChance(l markdown.Line) bool {
	return !strings.HasPrefix(strings.TrimSpace(l.Raw), "#") && (l.Item || strings.Contains(l.Text, ":") || strings.HasSuffix(l.Text, "."))
}

// source returns the section as written, without closing lines, which would
// pass for a verdict in the report of an agent that quotes the story.
func (s section) source() string {
	return markdown.Join(slices.DeleteFunc(slices.Clone(s.lines), isClosing))
}

func isClosing(l markdown.Line) bool {
	return strings.Contains(l.Text, "RESULT_") && closingLine().MatchString(l.Text)
}

// place is where sibling headings stand.
type place struct {
	level int
	under string
}

func (s section) place() place { return place{s.level, s.under} }

// sieve tells stories from what only looks like one: an overview, an epic, a
// numbered chapter, a later note on a story.
type sieve struct {
	// headed has the ids that have a heading, and defined those that have criteria.
	headed, defined map[StoryID]bool
	// best is the plainest naming among the headings.
	best naming
	// homes has the places that hold a sure story, with its naming.
	homes map[place]naming
	// kept has the first story of each id so far.
	kept map[StoryID]section
}

// sift returns the candidates that are stories. One without criteria stays,
// for Faults to name, unless the document shows it to be something else.
func sift(candidates []section) []section {
	v := sieve{
		headed: map[StoryID]bool{}, defined: map[StoryID]bool{},
		homes: map[place]naming{}, kept: map[StoryID]section{},
	}
	for _, s := range candidates {
		v.defined[s.id] = v.defined[s.id] || len(s.criteria) > 0
		if s.level == noHeading || s.inAside {
			continue
		}
		v.headed[s.id] = true
		v.best = max(v.best, s.naming)
		if s.naming == explicit || (len(s.criteria) > 0 && s.under != "") {
			v.homes[s.place()] = max(v.homes[s.place()], s.naming)
		}
	}
	var stories []section
	for i, s := range candidates {
		if len(stories) > MaxStories {
			break
		}
		if !v.isStory(s, candidates[i+1:]) {
			continue
		}
		stories = append(stories, s)
		if _, repeats := v.kept[s.id]; repeats {
			// Parse refuses the backlog at this one.
			break
		}
		v.kept[s.id] = s
	}
	return stories
}

func (v sieve) isStory(s section, later []section) bool {
	first, repeats := v.kept[s.id]
	homeNaming, isHome := v.homes[s.place()]
	switch {
	case repeats && s.level > first.level && strings.Contains(s.under, string(s.id)):
		return false
	case repeats && s.inAside:
		return s.dropped || s.addsCriteria(first)
	case s.level == noHeading && v.headed[s.id]:
		return false
	case len(s.criteria) > 0:
		return s.naming != numbered || homeNaming == explicit || (v.best == numbered && !aside().MatchString(s.title))
	case s.inAside:
		// "Status page" may be an epic, so a story that is nowhere else stays.
		isNew := s.naming == explicit && s.level < noHeading && !v.headed[s.id] && !v.defined[s.id]
		return s.dropped || (isNew && !postponed().MatchString(s.under))
	case s.level == noHeading:
		return len(v.headed) == 0 && !v.defined[s.id] && !repeats
	case len(later) > 0 && s.groups(later[0]):
		return false
	case s.naming == numbered:
		return isHome && v.best == numbered
	}
	return s.naming == v.best || isHome
}

// groups reports whether a heading without criteria only gathers the stories under it.
func (s section) groups(next section) bool {
	if next.level <= s.level || next.level == noHeading || next.naming < s.naming {
		return false
	}
	return s.naming != explicit || strings.HasPrefix(string(next.id), string(s.id)+".")
}

func (s section) addsCriteria(first section) bool {
	return slices.ContainsFunc(s.criteria, func(c criterion) bool { return first.byID[strings.ToUpper(c.id)] == nil })
}
