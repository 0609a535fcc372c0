package github

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
)

const (
	// maxBody is the most characters in a body. GitHub refuses more than 65,536.
	maxBody  = 60_000
	maxTitle = 256

	// zeroWidthSpace breaks a word for programs, and not for readers.
	zeroWidthSpace = "\u200b"
)

var (
	closing = regexp.MustCompile(`(?i)(?:\b|_)(clo|fi|res)((?:se[sd]?|x(?:e[sd])?|olve[sd]?)[\s:*_\[]*` +
		`((?:[\w.-]+/[\w.-]+)?#\d+|GH-\d+|https?://[^\s/]+/[\w.-]+/[\w.-]+/(?:issues|pull)/\d+))`)
	mention = regexp.MustCompile(`(?i)(\B@|_@|&#0*64;|&#x0*40;|&commat;)([a-z\d&])`)
	command = regexp.MustCompile(`(?m)^([ \t]*/)([a-z][\w-]*(?:[ \t\r]|$))`)
	marker  = regexp.MustCompile(`^<!-- scrum:(\S+) -->`)
)

// Sanitize makes text safe to post: it closes no issue, mentions nobody, gives no
// bot a slash command, and holds no HTML comment and so no marker. It reads as
// before, since all that is added is zero-width spaces.
func Sanitize(text string) string {
	text = strings.ReplaceAll(text, "<!--", "<"+zeroWidthSpace+"!--")
	text = command.ReplaceAllString(text, "${1}"+zeroWidthSpace+"${2}")
	// One match can hide the start of the next, as in "@a@b" once it is broken.
	for mention.MatchString(text) || closing.MatchString(text) {
		text = mention.ReplaceAllString(text, "${1}"+zeroWidthSpace+"${2}")
		text = closing.ReplaceAllStringFunc(text, func(phrase string) string {
			at := closing.FindStringSubmatchIndex(phrase)[3]
			return phrase[:at] + zeroWidthSpace + phrase[at:]
		})
	}
	return text
}

// ClosesIssues returns the issues that GitHub would close when a commit with
// this message reached the default branch, as written: "#12", "owner/name#12"
// or a URL.
func ClosesIssues(message string) []string {
	var issues []string
	for _, match := range closing.FindAllStringSubmatch(message, -1) {
		issues = append(issues, match[3])
	}
	return issues
}

// asBody shortens text to maxBody characters, and says so at its end.
func asBody(body string) string { return text.Truncate(body, maxBody, "\n\n… (cut short)") }

// asTitle makes text into one line that GitHub accepts as a title.
func asTitle(title string) string {
	return text.Truncate(strings.Join(strings.Fields(title), " "), maxTitle, "…")
}

// mark puts the key's marker first, where no cut removes it, no open code
// fence shows it, and no quotation of the post has it.
func mark(key, body string) string {
	return asBody("<!-- scrum:" + url.QueryEscape(key) + " -->\n\n" + body)
}

// unmark returns the key that a body was posted with, or "", and the rest of it.
func unmark(body string) (key, rest string) {
	match := marker.FindStringSubmatch(body)
	if match == nil {
		return "", body
	}
	key, err := url.QueryUnescape(match[1])
	if err != nil {
		return "", body
	}
	return key, strings.TrimLeft(body[len(match[0]):], "\r\n")
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
