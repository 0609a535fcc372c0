package secrets

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/redact"
)

// maxName bounds a name, which a file can make as long as it likes.
const maxName = 64

var (
	urlPassword = regexp.MustCompile(`://[^\s:/@]*:([^\s/"']+)@`)
	// parameter is one setting of a query or a connection string.
	parameter  = regexp.MustCompile(`[?&; ]([\w.-]+)=([^\s&;"']+)`)
	authScheme = regexp.MustCompile(`^(?i:bearer|basic|token) +`)
	notInName  = regexp.MustCompile(`[^\w.-]+`)
)

// learn takes what is secret from a named value.
func (s *Set) learn(name, value string) {
	s.learnInside(name, value)
	if strings.HasPrefix(value, "{") && json.Valid([]byte(value)) {
		s.learnDocument(value)
		return
	}
	// Each line is a secret of its own, so that it is found however it is
	// indented, and no redaction joins two lines.
	level := suspicionOf(name)
	for line := range strings.Lines(value) {
		if line = authScheme.ReplaceAllString(strings.TrimSpace(line), ""); level.accepts(line) {
			s.add(name, line)
		}
	}
}

// learnInside takes the secrets that are part of a value, whatever its name.
func (s *Set) learnInside(name, value string) {
	for _, m := range urlPassword.FindAllStringSubmatch(value, -1) {
		if likely.accepts(m[1]) {
			s.add(name, m[1])
			if plain, err := url.PathUnescape(m[1]); err == nil {
				s.add(name, plain)
			}
		}
	}
	for _, m := range parameter.FindAllStringSubmatch(value, -1) {
		if suspicionOf(m[1]).accepts(m[2]) {
			s.add(name, m[2])
		}
	}
	for _, line := range redact.KeyLines(value) {
		s.add(name, line)
	}
}

// add records a value as it is, and as a URL, a quoted string and UTF-16 text would hold it.
func (s *Set) add(name, value string) {
	if len(value) < redact.MinLength || strings.Contains(value, "\n") {
		return
	}
	name = notInName.ReplaceAllString(name[:min(len(name), maxName)], "_")
	quoted := strconv.Quote(value)
	wide := strings.Join(strings.Split(value, ""), "\x00")
	for _, form := range []string{value, url.QueryEscape(value), quoted[1 : len(quoted)-1], wide} {
		s.Add(redact.Match{Name: name, Value: form})
	}
}
