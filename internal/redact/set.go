// Package redact finds secrets in text, and replaces them: the values that it is
// given, the shapes of well-known tokens, and private keys.
package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// MinLength is the length of the shortest secret. A shorter value would turn up by
// chance in ordinary text.
const MinLength = 8

// Set is the secrets that are known. Once they are added, it is safe for
// concurrent use. The zero Set knows only the shapes.
type Set struct {
	// byStart holds the values under their first MinLength bytes, so that one
	// pass over a text finds them all.
	byStart map[string][]Match
	// starts has a bit for each first two bytes of a value, which lets that pass skip most lookups.
	starts [1 << 10]uint64
	names  map[string]bool
}

// Match is a secret, under the name of its variable or of its shape.
type Match struct {
	Name, Value string
}

// Add makes values known. One that is shorter than MinLength is ignored.
func (s *Set) Add(values ...Match) {
	if s.byStart == nil {
		s.byStart, s.names = map[string][]Match{}, map[string]bool{}
	}
	for _, added := range values {
		if len(added.Value) < MinLength {
			continue
		}
		s.names[added.Name] = true
		start := added.Value[:MinLength]
		if !slices.ContainsFunc(s.byStart[start], func(known Match) bool { return known.Value == added.Value }) {
			s.byStart[start] = append(s.byStart[start], added)
		}
		word, bit := startBit(start)
		s.starts[word] |= bit
	}
}

func startBit(text string) (word int, bit uint64) {
	pair := int(text[0])<<8 | int(text[1])
	return pair / 64, 1 << (pair % 64)
}

// Values returns what was added, for another process's Set.
func (s *Set) Values() []Match {
	var values []Match
	for _, known := range s.byStart {
		values = append(values, known...)
	}
	return values
}

// Span is the position of a secret in a text.
type Span struct {
	Start, End int
	Name       string
	// Sample is a single line that tells this secret from others.
	Sample string
}

// Spans returns the secrets in order, none of them inside another. A value
// that also has a known shape keeps its variable's name.
func (s *Set) Spans(text string) []Span {
	all := slices.Concat(s.valueSpans(text), shapeSpans(text), keySpans(text))
	slices.SortStableFunc(all, func(a, b Span) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	var outer []Span
	for _, found := range all {
		if len(outer) == 0 || found.End > outer[len(outer)-1].End {
			outer = append(outer, found)
		}
	}
	return outer
}

func (s *Set) valueSpans(text string) []Span {
	var spans []Span
	for i := 0; i+MinLength <= len(text); i++ {
		if word, bit := startBit(text[i:]); s.starts[word]&bit == 0 {
			continue
		}
		for _, known := range s.byStart[text[i:i+MinLength]] {
			if strings.HasPrefix(text[i:], known.Value) {
				// The value may be one in UTF-16.
				spans = append(spans, Span{i, i + len(known.Value), known.Name, strings.ReplaceAll(known.Value, "\x00", "")})
			}
		}
	}
	return spans
}

// shape is the form of one issuer's tokens. Each pattern starts with literal
// text, which lets regexp skip through everything else.
type shape struct {
	name    string
	pattern *regexp.Regexp
	// startsWord is set where the form also occurs inside hashes and names.
	startsWord bool
}

var shapes = []shape{
	{"GITHUB_TOKEN", regexp.MustCompile(`gh[pousr]_[A-Za-z0-9]{36,}`), false},
	{"GITHUB_TOKEN", regexp.MustCompile(`github_pat_[A-Za-z0-9]{20,}_\w{40,}`), false},
	{"GITLAB_TOKEN", regexp.MustCompile(`gl(?:pat|ptt|rt|dt)-[\w-]{20,}(?:\.\w{2}\.\w{9})?`), true},
	{"ANTHROPIC_KEY", regexp.MustCompile(`sk-ant-[a-z]+\d\d-[\w-]{20,}`), false},
	{"OPENAI_KEY", regexp.MustCompile(`sk-(?:(?:proj|svcacct|admin)-[\w-]{40,}|[A-Za-z0-9]{32,})`), true},
	{"AWS_ACCESS_KEY", regexp.MustCompile(`AKIA[A-Z0-9]{16}\b`), true},
	{"AWS_ACCESS_KEY", regexp.MustCompile(`ASIA[A-Z0-9]{16}\b`), true},
	{"GOOGLE_KEY", regexp.MustCompile(`AIza[\w-]{35,}`), true},
	{"GOOGLE_SECRET", regexp.MustCompile(`GOCSPX-[\w-]{28,}`), false},
	{"GOOGLE_TOKEN", regexp.MustCompile(`ya29\.(?:c\.)?[\w-]{40,}`), false},
	{"SLACK_TOKEN", regexp.MustCompile(`x(?:ox[abeprs]|app)-\d[A-Za-z0-9-]{20,}`), false},
	{"SLACK_WEBHOOK", regexp.MustCompile(`hooks\.slack\.com/services/T\w+/B\w+/[A-Za-z0-9]{20,}`), false},
	{"STRIPE_KEY", regexp.MustCompile(`sk_(?:live|test)_[A-Za-z0-9]{24,}`), true},
	{"STRIPE_KEY", regexp.MustCompile(`rk_(?:live|test)_[A-Za-z0-9]{24,}`), true},
	{"STRIPE_SECRET", regexp.MustCompile(`whsec_[A-Za-z0-9]{32,}`), false},
	{"NPM_TOKEN", regexp.MustCompile(`npm_[A-Za-z0-9]{36,}`), false},
	{"JWT", regexp.MustCompile(`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}`), false},
}

// wordBreak ends the text before a word. In logs, that is often an escape.
var wordBreak = regexp.MustCompile(`(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-Fa-f]{2}|\[[0-9;]*m)$`)

// lookBehind is enough text to hold a word break.
const lookBehind = 16

func shapeSpans(text string) []Span {
	var spans []Span
	for _, shape := range shapes {
		for _, at := range shape.pattern.FindAllStringIndex(text, -1) {
			start, end := at[0], at[1]
			if !shape.startsWord || wordBreak.MatchString(text[max(0, start-lookBehind):start]) {
				spans = append(spans, Span{start, end, shape.name, text[start:end]})
			}
		}
	}
	return spans
}
