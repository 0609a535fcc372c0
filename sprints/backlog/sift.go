package backlog

import (
	"slices"
	"strings"
)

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
		v.headed[s.id], v.best = true, max(v.best, s.naming)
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
