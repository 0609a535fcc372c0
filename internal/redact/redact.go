package redact

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

var (
	marker = regexp.MustCompile(`\[redacted[ :]([\w.-]*)\]`)
	// verdict is the head of a closing line, and closingBlock adds its fields.
	verdict      = regexp.MustCompile(`RESULT_[a-z-]+(?:-[A-Z]+-?[\d.]+)?=[A-Z]{1,13}(?:_[A-Z\d]{1,13})*`)
	closingBlock = regexp.MustCompile(`RESULT_[\w.-]+=.*(?:\n[ \t]+[\w-]+=.*)*`)
)

// Redact replaces each secret with [redacted NAME]. Among the fields of a
// report's closing line, which a space would split, it writes [redacted:NAME].
// Redacting twice changes nothing more.
func (s *Set) Redact(text string) string { return s.redactAfter("", text) }

// redactAfter is Redact for a text that follows another, which is not returned.
func (s *Set) redactAfter(before, text string) string {
	if text == "" {
		return ""
	}
	once := s.redact(before+text, len(before))
	if once == text {
		return text
	}
	// A marker can put a word break before a token that had none.
	return s.redact(once, 0)
}

func (s *Set) redact(text string, from int) string {
	return replace(text, from, len(text), s.replacements(text, from))
}

// replacement is the marker for a range of a text.
type replacement struct {
	start, end int
	marker     string
}

// replacements returns those for a text from an offset on, in order and without overlap.
func (s *Set) replacements(text string, from int) []replacement {
	spans := s.Spans(text)
	if len(spans) == 0 {
		return nil
	}
	markers := s.markers(text)
	verdicts := regions(verdict.FindAllStringIndex(text, -1))
	fields := regions(closingBlock.FindAllStringIndex(text, -1))
	var edits []replacement
	for _, found := range spans {
		// A password may be a word that the program itself writes.
		if found.End <= from || markers.hold(found) || verdicts.hold(found) {
			continue
		}
		separator := " "
		if fields.hold(found) {
			separator = ":"
		}
		edits = append(edits, replacement{max(from, found.Start), found.End, "[redacted" + separator + found.Name + "]"})
		from = found.End
	}
	return edits
}

// replace returns text[start:end] with the edits made. Of an edit that starts earlier, it leaves out the marker.
func replace(text string, start, end int, edits []replacement) string {
	if len(edits) == 0 {
		return text[start:end]
	}
	var out strings.Builder
	for _, edit := range edits {
		if edit.end <= start || edit.start >= end {
			continue
		}
		if edit.start >= start {
			out.WriteString(text[start:edit.start] + edit.marker)
		}
		start = min(edit.end, end)
	}
	return out.String() + text[start:end]
}

// markers returns the places that are redacted already. A secret between the
// same brackets is not one of them.
func (s *Set) markers(text string) regions {
	return slices.DeleteFunc(marker.FindAllStringSubmatchIndex(text, -1), func(at []int) bool {
		name := text[at[2]:at[3]]
		return !s.names[name] && name != keyName && !slices.ContainsFunc(shapes, func(known shape) bool { return known.name == name })
	})
}

// regions are ranges of a text, in order.
type regions [][]int

// hold reports whether one region holds all of a span. It forgets the regions
// before that span, so spans must be asked about in order.
func (r *regions) hold(s Span) bool {
	for len(*r) > 0 && (*r)[0][1] < s.End {
		*r = (*r)[1:]
	}
	return len(*r) > 0 && (*r)[0][0] <= s.Start
}

// jsonScalar matches a string or a number of valid JSON.
var jsonScalar = regexp.MustCompile(`"(?:[^"\\]+|\\.)*"|-?\d[\d.eE+-]*`)

func isJSON(line string) bool { return startsLikeJSON(line) && json.Valid([]byte(line)) }

func startsLikeJSON(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "{") || strings.HasPrefix(line, "[")
}

// mayHideSecret reports whether a text has escapes that JSON's encoders may or may not use.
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
