package report

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

var assumptionsHeading = lazy.Regexp(`(?i)^(?:\d+\. )?(?:key )?assumptions(?: made)?:?$`)

// Choices reads the lines "- ASSUMPTION: text" and "- NAME: text". The other
// bullets under a heading "Assumptions" are assumptions too.
func Choices(text string) backlog.Choices {
	p := readProse(text)
	assumption, name := newTag("ASSUMPTION"), newTag("NAME")
	// A story may well list a field as "- Name: required".
	name.anyCase = name.exact
	tagged := func(l markdown.Line) bool { return assumption.starts(l) || name.starts(l) }
	return backlog.Choices{
		Assumptions: stated(append(p.listedAssumptions(tagged), p.tagged(assumption)...)),
		Names:       stated(p.tagged(name)),
	}
}

// listedAssumptions returns the bullets without a tag that follow the heading.
func (p prose) listedAssumptions(tagged func(markdown.Line) bool) []string {
	var items []string
	// heading is nil outside the section. One that is a plain line ends with its list.
	var heading *markdown.Line
	for i := 0; i < len(p); i++ {
		switch l := p[i]; {
		case l.Code || l.Text == "":
		case !l.Item && assumptionsHeading().MatchString(markdown.Bare(l.Text)):
			heading = &p[i]
		case heading == nil:
		case l.Heading > 0, anyClosing().MatchString(l.Text), !l.Item && heading.Heading == 0:
			heading = nil
		case l.Item:
			var item string
			if item, i = p.continued(i, l.Text, tagged); !tagged(l) {
				items = append(items, item)
			}
		}
	}
	return items
}

// stated leaves out the entries that say "none", and those that repeat another.
func stated(entries []string) []string {
	seen := map[string]bool{}
	return immutable.OrNil(slices.DeleteFunc(entries, func(entry string) bool {
		repeated := seen[entry]
		seen[entry] = true
		return repeated || isEmptyEntry(entry)
	}))
}
