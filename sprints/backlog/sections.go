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
	// chapters are the indexes of the headings that it is below, outermost first.
	chapters []int
	// progress is how far the document says that the story is, on the line progressAt.
	progress   progress
	progressAt int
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
	// An aside beyond doubt, where "Status page" and "Review workflow" may be work.
	plainAside = lazy.Regexp(`(?i)^(?:\d+\. )?(?:sprint |open |process |key )?(?:(?:` + notNow + `)|(?:progress|status|outcomes?|results?|reviews?|retro\w*|` +
		`notes?|questions?|risks?|assumptions?|decisions?|changelog|dependenc\w+|definition of done)(?:$| ?[^\w ]| (?:and|so far|log|notes|tracking|summary|updates?|for|from|on)\b))`)
	postponed   = lazy.Regexp(`(?i)^(?:\d+\. )?(?:` + notNow + `)`)
	droppedPart = lazy.Regexp(`(?i)^dropped(?: stories| items| from .*| \(.*)?$`)
	// A part whose stories are complete, and still not for now.
	postponedPart = lazy.Regexp(`(?i)^(?:\d+\. )?(?:out[ -]of[ -]scope|deferred|descoped|postponed|cancell?ed|later|icebox|future)(?: (?:stories|tasks|requirements|items|work|enhancements))?(?: \(.*)?$`)
	// A part whose numbered headings are tasks.
	taskPart = lazy.Regexp(`(?i)^(?:implementation )?tasks$`)
	// Headings that people put at the level of the story that they belong to.
	storyPart = lazy.Regexp(`(?i)^(?:description|context|details|user story|acceptance(?: criteria| tests| scenarios)?)\W*$`)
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
		// Tasks in a fence below a heading are a sample in a document about plans.
		inDocument := slices.ContainsFunc(doc.Lines[:doc.Fences[wrapper].First], func(l markdown.Line) bool { return l.Heading > 0 })
		unwrapped := doc.Unwrap(doc.Fences[wrapper])
		if inside := split(unwrapped.Lines); !inDocument || len(inside) == 0 || inside[0].naming != labelled {
			return unwrapped, inside
		}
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
	numberHeadings(lines)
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
		found    []section
		chapters []int
		// within is the story with a heading that the line is in.
		within section
		// hasStories is set once a heading has said "Story". Tasks after that are a story's breakdown.
		hasStories bool
	)
	for i, l := range lines {
		if l.Code || l.Quoted || l.Text == "" {
			continue
		}
		h, ok := readHeading(l.Text)
		s := section{heading: h, first: i, level: cmp.Or(l.Heading, noHeading)}
		if l.Heading == 0 {
			standsOut := within.naming == explicit && !l.Item && strings.HasPrefix(l.Text, "**")
			ok = ok && h.naming == explicit && h.title != "" && (within.level == 0 || standsOut)
		} else if l.Heading <= within.level {
			within = section{}
		}
		chapters = slices.DeleteFunc(chapters, func(at int) bool { return lines[at].Heading >= s.level })
		if ok && h.naming >= within.naming {
			s.placeIn(lines, chapters)
			switch {
			case hasStories && h.naming == labelled:
				s.naming, s.task = numbered, false
			case !hasStories && h.naming == numbered && taskPart().MatchString(s.under):
				s.naming, s.task = labelled, true
			}
			found = append(found, s)
			if l.Heading > 0 && s.naming >= labelled {
				within, hasStories = s, hasStories || s.naming == explicit
			}
		}
		if l.Heading > 0 {
			chapters = append(chapters, i)
		}
	}
	return found
}

// placeIn notes the chapters that a story is in, and what the innermost makes of it.
func (s *section) placeIn(lines []markdown.Line, chapters []int) {
	s.chapters = slices.Clone(chapters)
	if n := len(chapters); n > 0 && lines[chapters[n-1]].Heading > 1 {
		s.under = chapterName(lines[chapters[n-1]])
	}
	s.dropped = s.dropped || droppedPart().MatchString(s.under)
	s.inAside = aside().MatchString(s.under)
}

func chapterName(l markdown.Line) string {
	return markdown.Bare(l.Text[:min(len(l.Text), longestLabel)])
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
		s.title = cmp.Or(s.title, titleInBody(s.heading, s.lines))
		s.progress, s.progressAt = s.readProgress(lines)
		s.dropped = s.progress == dropped
		if removedPart().MatchString(s.under) {
			s.asRemoval()
		}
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
		if s.naming >= labelled || (len(s.criteria) > 0 && s.under != "") {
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
		return s.naming != numbered || homeNaming >= labelled || (v.best == numbered && !plainAside().MatchString(s.title))
	case s.inAside:
		// "Status page" may be an epic, so a story that is nowhere else stays.
		isNew := s.naming >= labelled && s.level < noHeading && !v.headed[s.id] && !v.defined[s.id]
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
