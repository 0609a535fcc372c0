package report

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Items returns the text of each entry with a tag, such as "- LESSON: text",
// as one line. A heading that is just the tag gives it to the bullets below.
// An entry that says "none" is left out.
func Items(text, tag string) []string {
	return slices.DeleteFunc(readProse(text).entries(tag), isEmptyEntry)
}

// entries is Items, with those that say "none", "0" or "N/A".
func (p prose) entries(tag string) []string { return p.tagged(newTag(tag)) }

func (p prose) tagged(t tag) []string {
	var (
		items []string
		// heading is the line that is just the tag, while its bullets last.
		heading *markdown.Line
	)
	for i := 0; i < len(p); i++ {
		l := p[i]
		if l.Code || l.Text == "" || p.isHeader(i) {
			continue
		}
		first, tagged := t.cut(l)
		switch {
		case tagged && first == "" && i+1 < len(p) && (p[i+1].Item || p[i+1].Blank()):
			heading = &p[i]
			continue
		case tagged:
		case heading != nil && l.Item && (!heading.Item || l.Indent > heading.Indent) && !anyClosing().MatchString(l.Text):
			first = l.Text
		default:
			heading = nil
			continue
		}
		var item string
		item, i = p.continued(i, first, t.starts)
		items = append(items, item)
	}
	return items
}

// tag matches the start of an entry. Outside a list it must be spelled
// exactly, since "Scope creep: ..." may as well open a paragraph of prose.
type tag struct{ exact, anyCase *regexp.Regexp }

func newTag(name string) tag {
	name = strings.ReplaceAll(regexp.QuoteMeta(name), "_", "[_ -]")
	pattern := func(name string) *regexp.Regexp {
		return regexp.MustCompile("^([*_`]*\\[" + name + "\\])|^([*_`]*" + name + "(?: #?\\d+)?)[*_`]*(?:\\s*(?:[:—–(]|-+ |$)| [A-Z]+-\\w)")
	}
	return tag{exact: pattern(name), anyCase: pattern("(?i:" + name + ")")}
}

// cut returns a line's text after the tag, if it has the tag.
func (t tag) cut(l markdown.Line) (string, bool) {
	pattern := t.exact
	text := flat(l)
	if l.Item {
		pattern = t.anyCase
	}
	m := pattern.FindStringSubmatch(text)
	if m == nil {
		return "", false
	}
	return markdown.After(text, len(m[1])+len(m[2])), true
}

func (t tag) starts(l markdown.Line) bool {
	_, ok := t.cut(l)
	return ok
}

// summaryStart matches the dash between an item's fields and its free text.
var summaryStart = lazy.Regexp(`\s*[—–]\s*|\s+-+\s+`)

var inlineField = lazy.Regexp(`(\w+)=((?:,\s*|[^\s,])*)`)

// inlineFields reads key=value pairs, where a value may be a list with commas.
func inlineFields(text string) map[string]string {
	fields := map[string]string{}
	for _, m := range inlineField().FindAllStringSubmatch(text, -1) {
		fields[strings.ToLower(m[1])] = strings.Trim(m[2], "*_`, ")
	}
	return fields
}

// Features reads the lines such as "- FEATURE: auth lines=1200 depends=db —
// summary". A later line about a feature replaces an earlier one. Lines is 0 where
// no size can be read.
func Features(text string) []sprints.SizedFeature {
	var features []sprints.SizedFeature
	for _, item := range Items(text, "FEATURE") {
		parts := append(summaryStart().Split(item, 2), "")
		name, rest, _ := strings.Cut(parts[0], " ")
		fields := inlineFields(rest)
		feature := sprints.SizedFeature{Name: strings.Trim(name, "*`:"), DependsOn: List(fields["depends"]), Summary: parts[1]}
		feature.Lines, _ = strconv.Atoi(strings.NewReplacer(",", "", "_", "", "~", "").Replace(fields["lines"]))
		if i := slices.IndexFunc(features, func(f sprints.SizedFeature) bool { return strings.EqualFold(f.Name, feature.Name) }); i >= 0 {
			features[i] = feature
		} else {
			features = append(features, feature)
		}
	}
	return features
}

// maxLanes bounds the lanes that one audit adds.
const maxLanes = 10

var kindField = lazy.Regexp(styling + `\bkind=(\w+)` + styling)

// Lanes reads the lines such as "- NEW_LANE: kind=fix title — what must be true".
func Lanes(text string) []sprints.NewLane {
	var lanes []sprints.NewLane
	for _, item := range Items(text, "NEW_LANE") {
		parts := summaryStart().Split(item, 2)
		lane := sprints.NewLane{Kind: backlog.Feature, Criterion: parts[len(parts)-1]}
		if m := kindField().FindStringSubmatch(parts[0]); m != nil && backlog.Kind(m[1]).Known() {
			lane.Kind = backlog.Kind(m[1])
		}
		lane.Title = cmp.Or(strings.TrimSpace(kindField().ReplaceAllString(parts[0], "")), lane.Criterion)
		if lane.Criterion != "" && !slices.Contains(lanes, lane) && len(lanes) < maxLanes {
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

const storyID = "[*`]*(?:(?i:stor(?:y|ies))[ =])?(?:[A-Za-z]+-[A-Z0-9][\\w.'-]*|[A-Z]*\\d[\\w.'-]*|[A-Z]'*)[*`]*"

// subject matches the story ids with which a remark starts.
var subject = lazy.Regexp(`^\(?` + storyID + `(?:(?:, and |, ?| and | & | ?/ ?| \+ )` + storyID + ")*\\)?[*`]*(?:\\s*[:—–]| -+ |$)")

// Remarks returns the entries with a tag, such as "- SCOPE_CREEP: US-1 — what":
// one for each story that an entry is about, or one with no story where it
// names none of these.
func Remarks(text, tag string, stories []backlog.StoryID) []verdicts.Remark {
	var remarks []verdicts.Remark
	for _, item := range Items(text, tag) {
		about, body := item, item
		if head := subject().FindString(item); head != "" {
			about, body = head, markdown.After(item, len(head))
		}
		if body != "" && isEmptyEntry(body) {
			continue
		}
		named := mentioned(about, stories, about != item || body == "")
		if len(named) == 0 {
			remarks = append(remarks, verdicts.Remark{Text: item})
		}
		for _, story := range named {
			remarks = append(remarks, verdicts.Remark{Story: story, Text: cmp.Or(body, item)})
		}
	}
	return remarks
}

// mentioned returns those of the stories whose whole id is in the text, in the order
// given. An id that could be a word or a number, such as A or 2, counts only after
// "Story", in a list of ids that follows it, or in a text of only ids.
func mentioned(text string, stories []backlog.StoryID, onlyIDs bool) []backlog.StoryID {
	anywhere, asStory := map[string]bool{}, map[string]bool{}
	for _, l := range markdown.Split(text) {
		listing := onlyIDs
		for _, word := range markdown.Words(l.Text) {
			word = strings.ToUpper(word)
			anywhere[word], asStory[word] = true, asStory[word] || listing
			listing = onlyIDs || word == "STORY" || word == "STORIES" || (listing && (word == "AND" || isCommonWord(word) || len(word) == 1))
		}
	}
	return slices.DeleteFunc(append([]backlog.StoryID(nil), stories...), func(story backlog.StoryID) bool {
		id := strings.ToUpper(string(story))
		return !asStory[id] && (!anywhere[id] || isCommonWord(id))
	})
}

// isCommonWord reports whether an id is also a word or a number.
func isCommonWord(id string) bool {
	return id == "A" || id == "I" || strings.Trim(id, "0123456789.") == ""
}

// GateResult is a gate-measurer's result for one gate.
type GateResult struct {
	// Value is nil where the measurer says that the gate does not apply, or could not be measured.
	Value         *float64
	NotApplicable bool
	Evidence      string
}

const (
	// aside is a gate's title or a hop's path, repeated before the ruling.
	aside = `(?:\(?[^()]{0,80}\)` + styling + `\s*[:—–-]\s*)?`
	// valueEnd keeps "96 of 120" and "3/7" from being read as a number.
	valueEnd      = styling + `(?:\s*$|\s*[—–:;(]|\s+-+\s|[.,]\s|\.$)`
	notApplicable = `(?i:N/?A|NOT[ _]APPLICABLE|WAIVED)`
)

var (
	figure = lazy.Regexp(`^` + aside + styling + `(?:(-?\d+(?:\.\d+)?)(?:\s*%|\s*/\s*100)?|(` + notApplicable + `)|(?i:UNMEASURED))` + valueEnd)
	hop    = lazy.Regexp(`^` + aside + styling + `(?:((?i:PASS|FAIL))|` + notApplicable + `)` + valueEnd)
	gap    = lazy.Regexp(`^` + styling + `([\pL\pN_-]+?)` + styling + `((?:\s+` + styling + `\w+=[\w-]+` + styling + `)*)(?:\s*[—–:]|\s+-+\s)`)
)

// Gate reads a line such as "- M4: 96 — evidence". If there are several, the last one counts.
func Gate(text string, id gates.ID) (found GateResult, ok bool) {
	for _, item := range readProse(text).entries(string(id)) {
		if m := figure().FindStringSubmatch(item); m != nil {
			found, ok = GateResult{NotApplicable: m[2] != "", Evidence: restAfter(item, m[0])}, true
			if value, err := strconv.ParseFloat(m[1], 64); err == nil {
				found.Value = &value
			}
		}
	}
	return found, ok
}

// Hops reads the lines such as "- H1: PASS — evidence", and leaves out a hop that
// has none. A later line never overrides a FAIL.
func Hops(text string) []gates.Hop {
	var hops []gates.Hop
	p := readProse(text)
	for _, id := range gates.HopIDs() {
		found := gates.Hop{ID: id}
		for _, item := range p.entries(string(id)) {
			if m := hop().FindStringSubmatch(item); m != nil && found.Verdict != verdicts.Fail {
				found.Verdict, found.Evidence = verdicts.NotApplicable, restAfter(item, m[0])
				if m[1] != "" {
					found.Verdict = verdicts.Verdict(strings.ToUpper(m[1]))
				}
			}
		}
		if found.Verdict != "" {
			hops = append(hops, found)
		}
	}
	return hops
}

func restAfter(item, head string) string {
	if strings.HasSuffix(head, "(") {
		return item[len(head)-1:]
	}
	return strings.TrimSpace(item[len(head):])
}

// Gaps reads the lines such as "- GAP: M1 kind=fix — what" that are about one gate.
func Gaps(text string, id gates.ID) []gates.Gap {
	var gaps []gates.Gap
	for _, item := range Items(text, "GAP") {
		m := gap().FindStringSubmatch(item)
		if m == nil || !strings.EqualFold(m[1], string(id)) {
			continue
		}
		fields := inlineFields(m[2])
		found := gates.Gap{Text: markdown.After(item, len(m[0])), Critical: strings.EqualFold(fields["severity"], string(verdicts.Critical))}
		if kind := backlog.Kind(strings.ToLower(fields["kind"])); kind.Known() {
			found.Kind = kind
		}
		if !isEmptyEntry(found.Text) && !slices.Contains(gaps, found) {
			gaps = append(gaps, found)
		}
	}
	return gaps
}
