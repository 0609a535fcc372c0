package redact

import "regexp"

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
