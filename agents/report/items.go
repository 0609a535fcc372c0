package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// Items returns the text of each entry with a tag, such as "- LESSON: text",
// as one line. A heading that is just the tag gives it to the bullets below.
// An entry that says "none" is left out.
func Items(text, tag string) []string {
	return slices.DeleteFunc(readProse(text).entries(tag), saysNothing)
}

// entries is Items, with those that say "none", "0" or "N/A".
func (p prose) entries(tag string) []string {
	var (
		items []string
		t     = newTag(tag)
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
	pattern, text := t.exact, flat(l)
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
