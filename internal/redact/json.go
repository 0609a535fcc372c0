package redact

import (
	"encoding/json"
	"regexp"
	"strings"
)

// jsonScalar matches a string or a number of valid JSON.
var jsonScalar = regexp.MustCompile(`"(?:[^"\\]+|\\.)*"|-?\d[\d.eE+-]*`)

func isJSON(line string) bool { return startsLikeJSON(line) && json.Valid([]byte(line)) }

func startsLikeJSON(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "{") || strings.HasPrefix(line, "[")
}

// mayHideSecret reports whether a text has escapes that JSON's encoders use at will.
func mayHideSecret(text string) bool {
	return strings.Contains(text, `\u`) || strings.Contains(text, `\/`)
}

// redactJSON redacts each string and number of a line by itself, as its reader
// will see it. InKey means that an earlier line has started a private key.
func (s *Set) redactJSON(line string, inKey bool) string {
	if !inKey && !mayHideSecret(line) && len(s.Spans(line)) == 0 {
		return line
	}
	return jsonScalar.ReplaceAllStringFunc(line, func(scalar string) string {
		text := scalar
		if scalar[0] == '"' {
			_ = json.Unmarshal([]byte(scalar), &text) // the line is valid
		}
		clean := s.Redact(text)
		if inKey {
			clean = keyLine.ReplaceAllLiteralString(clean, "[redacted "+keyName+"]")
		}
		if clean == text {
			return scalar
		}
		quoted, _ := json.Marshal(clean)
		return string(quoted)
	})
}
