package report

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

const (
	testTag = "TEST"
	// criterionRange is what stands between the first and the last of several criteria.
	criterionRange = `–|\.\.\.?| to | through `
	// criterionList is one id or several, of which the later ones may lack their "AC-".
	criterionList = criterionID + `(?:[*` + "`" + `]*(?:, and |, ?| and | & | \+ | ?/ ?|` + criterionRange + `)[*` + "`" + `]*(?:` + criterionID + `|\d+(?:\.\d+)+))*`
)

var (
	// testSubject matches the criteria with which an entry starts, perhaps with their story and a remark.
	testSubject = lazy.Regexp("^[*_`\\[(]*(?:[A-Z]+-\\d[\\w.]*[ /:]+)??(" + criterionList + ")[\\])]?" +
		"(?:[*_`]*(?: \\([^()]*\\))?[*_`]*(?:\\s*(?:[:—–→]|[-=]+>)|\\s+[-=]+\\s|$)|[*_`]*\\s+([`\"]))")
	listedCriterion = lazy.Regexp(`(` + criterionRange + `)?[*` + "`" + `]*(` + criterionID + `|\d+(?:\.\d+)+)`)
	// nextSubject matches where a line goes on with another criterion.
	nextSubject = lazy.Regexp("[;,]\\s+([*`]*AC-[\\w.'-]+[*`]*\\s*[:—–-])")
)

// Tests reads the lines such as "- TEST: AC-1.1 — name", for a story with these criteria.
func Tests(report string, criteria []backlog.CriterionID) pipeline.Naming {
	var naming pipeline.Naming
	for _, entry := range testEntries(report) {
		for _, id := range entry.criteria(criteria) {
			known := slices.Contains(criteria, id)
			if known && len(entry.names) == 0 && !slices.Contains(naming.Untested, id) {
				naming.Untested = append(naming.Untested, id)
			}
			for _, name := range entry.names {
				addTest(&naming, pipeline.NamedTest{Criterion: id, Test: name}, known)
			}
		}
	}
	return naming
}

func addTest(naming *pipeline.Naming, test pipeline.NamedTest, known bool) {
	if slices.Contains(naming.Tests, test) {
		return
	}
	if known && len(test.Test) <= pipeline.MaxTestName && len(pipeline.TestsOf(naming.Tests, test.Criterion)) < pipeline.MaxCriterionTests {
		naming.Tests = append(naming.Tests, test)
		return
	}
	test.Criterion = backlog.CriterionID(text.Head(string(test.Criterion), pipeline.MaxTestName))
	test.Test = text.Head(test.Test, pipeline.MaxTestName)
	if len(naming.Ignored) < pipeline.MaxProofItems && !slices.Contains(naming.Ignored, test) {
		naming.Ignored = append(naming.Ignored, test)
	}
}

// testEntry is what a report says of some criteria. It has no names where it says "none".
type testEntry struct {
	// subject is the criteria as they were written, and empty where the entry has none.
	subject string
	names   []string
}

// criteria returns the entry's criteria as the story spells them, and any others as they were written.
func (e testEntry) criteria(story []backlog.CriterionID) []backlog.CriterionID {
	if e.subject == "" {
		return []backlog.CriterionID{""}
	}
	var ids []backlog.CriterionID
	previous := -1
	for _, m := range listedCriterion().FindAllStringSubmatch(e.subject, pipeline.MaxProofItems) {
		i := slices.IndexFunc(story, func(id backlog.CriterionID) bool { return criterionKey(string(id)) == criterionKey(m[2]) })
		switch endsRange := m[1] != ""; {
		case i < 0:
			ids = append(ids, backlog.CriterionID(m[2]))
		case endsRange && 0 <= previous && previous < i:
			ids = append(ids, story[previous+1:i+1]...)
		default:
			ids = append(ids, story[i])
		}
		previous = i
	}
	return ids
}

// testEntries reads a report's fenced blocks only where its own text names no test.
func testEntries(report string) []testEntry {
	entries := readProse(report).testEntries()
	if entries != nil {
		return entries
	}
	for _, block := range readFenced(report) {
		// A fence may as well hold a runner's output, which has no criteria.
		entries = append(entries, immutable.Filter(block.testEntries(), func(e testEntry) bool { return e.subject != "" })...)
	}
	return entries
}

// testEntries takes no following line for the rest of a name, since a name has to be exact.
func (p prose) testEntries() []testEntry {
	var entries []testEntry
	tag := newTag(testTag)
	for i, l := range p {
		if l.Code || p.isHeader(i) {
			continue
		}
		rest, tagged := tag.cut(l)
		// "- Test: the suite passes" is prose.
		exact := tagged && tag.exact.MatchString(flat(l))
		switch subject, names := cutTestSubject(rest); {
		case !tagged:
		case exact && rest == "":
			for _, item := range p.itemsBelow(i) {
				entries = append(entries, readTestEntries(item)...)
			}
		case subject != "" && names == "":
			for _, item := range p.itemsBelow(i) {
				entries = append(entries, testEntry{subject, testNames(item)})
			}
		case subject != "":
			entries = append(entries, readTestEntries(rest)...)
		case exact:
			entries = append(entries, testEntry{names: testNames(rest)})
		}
	}
	return entries
}

// itemsBelow returns the bullets that line i opens, up to one that has the tag itself.
func (p prose) itemsBelow(i int) []string {
	var items []string
	for _, l := range p[i+1:] {
		if l.Blank() {
			continue
		}
		if !l.Item || l.Code || !isBelow(l, p[i]) || strings.HasPrefix(markdown.Bare(l.Text), testTag) {
			break
		}
		items = append(items, l.Text)
	}
	return items
}

// readTestEntries reads "AC-1.1 — name", and "AC-1.1 — name; AC-1.2 — name".
func readTestEntries(line string) []testEntry {
	var entries []testEntry
	for line != "" {
		subject, names := cutTestSubject(line)
		if subject == "" {
			break
		}
		line = ""
		if at := nextSubject().FindStringSubmatchIndex(names); at != nil && strings.Count(names[:at[0]], "`")%2 == 0 {
			names, line = names[:at[0]], names[at[2]:]
		}
		entries = append(entries, testEntry{subject, testNames(names)})
	}
	return entries
}

// cutTestSubject returns the criteria with which a text starts, if it does, and what follows them.
func cutTestSubject(line string) (subject, rest string) {
	at := testSubject().FindStringSubmatchIndex(line)
	if at == nil || !idLike().MatchString(line[at[2]:at[3]]) {
		return "", ""
	}
	end := at[1]
	if openingQuote := at[4]; openingQuote >= 0 {
		end = openingQuote
	}
	rest = line[end:]
	for _, mark := range markdown.Unclosed(line[:end]) {
		rest = strings.Replace(rest, mark, "", 1)
	}
	return line[at[2]:at[3]], strings.TrimSpace(rest)
}
