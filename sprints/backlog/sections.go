package backlog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/outline"
)

// section is a story's part of the document.
type section struct {
	heading
	body
	first int
	lines []outline.Line
	// level is that of its heading, and under the heading of the part of the document that it is in.
	level int
	under string
}

// noHeading is the level of a story that opens with a plain line, below every real heading.
const noHeading = 7

var (
	// Parts of a backlog that speak of stories and do not define them.
	aside = regexp.MustCompile(`(?i)^(?:\d+\. )?(?:sprint |open |process |key )?(?:non-?goals?|out[ -]of[ -]scope|not (?:in|doing)|deferred|left for|later|next sprint|future|stretch|` +
		`progress|status|outcomes?|results?|review|retro|notes?|questions?|risks?|assumptions?|decisions?|changelog|dependenc|dropped|descoped|definition of done)`)
	droppedPart = regexp.MustCompile(`(?i)^dropped(?: stories)?\b`)
	// Headings that people put at the level of the story that they belong to.
	storyPart = regexp.MustCompile(`(?i)^(?:description|context|details|user story|acceptance(?: criteria| tests)?)\W*$`)
	// A closing line, whatever its role.
	closingLine = regexp.MustCompile("^[*_` ]*(?:[A-Za-z ]+[*_]*[:—–-][*_` ]*)?RESULT_[\\w.'-]+=")
)

// findStories returns the stories of a document, which it first takes out of
// a fence if that is around all of them.
func findStories(doc outline.Document) (outline.Document, []section) {
	sections := split(doc.Lines)
	wrapper := slices.IndexFunc(doc.Fences, func(f outline.Fence) bool {
		return slices.ContainsFunc(doc.Lines[f.First:f.Last+1], looksLikeStory)
	})
	if wrapper < 0 {
		return doc, sections
	}
	// A fence inside the wrapper ends it early, and leaves the last one open.
	broken := slices.ContainsFunc(doc.Fences, func(f outline.Fence) bool { return !f.Closed })
	if len(sections) == 0 || (broken && doc.Fences[wrapper].First < sections[0].first) {
		doc = doc.Unwrap(doc.Fences[wrapper])
		sections = split(doc.Lines)
	}
	return doc, sections
}

func looksLikeStory(l outline.Line) bool {
	if !strings.HasPrefix(strings.TrimSpace(l.Raw), "#") {
		return false
	}
	h, ok := readHeading(l.Text)
	return ok && h.naming != numbered
}

func split(lines []outline.Line) []section {
	starts := candidates(lines)
	// A doubtful start that turns out to be no story must not cut short the story before it.
	starts = withoutDoubtful(bound(lines, starts))
	return bound(lines, starts)
}

// candidates returns every line that could open a story.
func candidates(lines []outline.Line) []section {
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
			parents[l.Heading] = outline.Bare(l.Text)
		}
		if !ok || (within > 0 && h.naming != explicit) {
			continue
		}
		if l.Heading > 0 && h.naming == explicit {
			within = l.Heading
		}
		s.dropped = s.dropped || droppedPart.MatchString(s.under)
		found = append(found, s)
	}
	return found
}

// bound gives each start its lines, and reads them.
func bound(lines []outline.Line, starts []section) []section {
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
func (s section) length() int {
	flat, hasCriteria := false, false
	for i, l := range s.lines {
		_, _, isCriterion := readCriterion(l)
		switch hasCriteria = hasCriteria || (isCriterion && !l.Code); {
		case i == 0 || l.Heading == 0 || l.Heading > s.level || isCriterion || underlinedByChance(l):
		case !hasCriteria && l.Heading >= min(s.level, 3) && storyPart.MatchString(outline.Bare(l.Text)):
			flat = true
		case !flat || l.Heading < s.level || (aside.MatchString(l.Text) && !dependencyLabel.MatchString(outline.Bare(l.Text))):
			return i
		}
	}
	return len(s.lines)
}

// underlinedByChance reports whether a line is a heading only because a rule follows it too closely.
func underlinedByChance(l outline.Line) bool {
	return !strings.HasPrefix(strings.TrimSpace(l.Raw), "#") && (l.Item || strings.Contains(l.Text, ":") || strings.HasSuffix(l.Text, "."))
}

// withoutDoubtful keeps the sections that are stories. Whatever has criteria
// of its own is one. One without is a story, which Faults will name, unless
// the document shows it to be something else.
func withoutDoubtful(sections []section) []section {
	type place struct {
		level int
		under string
	}
	var (
		headed, defined = map[sprints.StoryID]bool{}, map[sprints.StoryID]bool{}
		criteria        = map[string]bool{}
		places          = map[place]bool{}
		best            = numbered
	)
	for _, s := range sections {
		defined[s.id] = defined[s.id] || len(s.criteria) > 0
		if s.level < noHeading && !aside.MatchString(s.under) {
			headed[s.id], best = true, max(best, s.naming)
			places[place{s.level, s.under}] = places[place{s.level, s.under}] || s.naming == explicit
		}
	}
	var kept []section
	seen := map[sprints.StoryID]int{}
	for i, s := range sections {
		level, repeats := seen[s.id]
		isNew := func(c criterion) bool { return c.id == "" || !criteria[string(s.id)+" "+c.id] }
		holdsNext := i+1 < len(sections) && sections[i+1].level > s.level && sections[i+1].level < noHeading && sections[i+1].naming >= s.naming && sections[i+1].id != s.id
		var keep bool
		switch {
		case repeats && s.level > level && s.under != "" && strings.Contains(s.under, string(s.id)):
		case repeats && aside.MatchString(s.under):
			keep = s.dropped || slices.ContainsFunc(s.criteria, isNew)
		case s.level == noHeading && headed[s.id]:
		case len(s.criteria) > 0:
			keep = s.naming != numbered || (best == numbered && !aside.MatchString(s.title)) || places[place{s.level, s.under}]
		case s.level == noHeading:
			keep = len(headed) == 0 && !defined[s.id] && !repeats && (s.dropped || !aside.MatchString(s.under))
		case s.naming == numbered:
			keep = len(kept) > 0 && kept[len(kept)-1].naming == numbered && kept[len(kept)-1].under == s.under && s.under != ""
		case holdsNext:
			keep = s.naming == explicit && !strings.HasPrefix(string(sections[i+1].id), string(s.id)+".")
		case aside.MatchString(s.under):
			keep = s.dropped
		default:
			keep = s.naming == best || places[place{s.level, s.under}]
		}
		if keep {
			kept, seen[s.id] = append(kept, s), s.level
			for _, c := range s.criteria {
				criteria[string(s.id)+" "+c.id] = true
			}
		}
	}
	return kept
}

// source returns the section as written, without closing lines, which would
// pass for a verdict in the report of an agent that quotes the story.
func (s section) source() string {
	return outline.Join(slices.DeleteFunc(slices.Clone(s.lines), isClosing))
}

func isClosing(l outline.Line) bool {
	return strings.Contains(l.Text, "RESULT_") && closingLine.MatchString(l.Text)
}
