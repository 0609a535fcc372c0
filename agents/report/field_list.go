package report

import "strings"

// List splits a field such as `a.go, "docs/my file.md",src/**/*.{ts,tsx}` at
// the commas that are outside quotes and braces. "none" is the empty list.
func List(field string) []string {
	field = strings.TrimSpace(field)
	if inner, ok := enclosed(field, '[', ']'); ok && strings.Index(inner, "[") <= strings.Index(inner, "]") {
		field = inner
	}
	var list []string
	for field != "" {
		end := elementEnd(field, ",\n")
		element := unquote(strings.TrimSpace(field[:end]))
		field = strings.TrimSpace(field[min(end+1, len(field)):])
		switch strings.ToLower(element) {
		case "", "none", "(none)", "n/a", "-", "—":
		default:
			list = append(list, element)
		}
	}
	return list
}

// elementEnd returns the index of the first of the stops that is outside
// quotes and braces, or the length of the text.
func elementEnd(text, stops string) int {
	var quote byte
	braces := 0
	for i := range len(text) {
		switch c := text[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case strings.IndexByte(quotes, c) >= 0 && (i == 0 || strings.IndexByte(", [", text[i-1]) >= 0):
			quote = c
		case c == '{':
			braces++
		case c == '}':
			braces = max(braces-1, 0)
		case strings.IndexByte(stops, c) >= 0 && braces == 0:
			return i
		}
	}
	return len(text)
}

const quotes = "\"'`"

func unquote(text string) string {
	for _, quote := range []byte(quotes) {
		if inner, ok := enclosed(text, quote, quote); ok && strings.IndexByte(inner, quote) < 0 {
			return inner
		}
	}
	return text
}

func enclosed(text string, first, last byte) (string, bool) {
	if len(text) < 2 || text[0] != first || text[len(text)-1] != last {
		return "", false
	}
	return text[1 : len(text)-1], true
}
