package config

import (
	"regexp"
	"sort"
	"strings"

	"gopkg.in/yaml.v3"
)

const openQuote = "unexpected end of stream"

var (
	yamlPrefix = regexp.MustCompile(`^yaml: (?:line \d+: )?`)
	tabIndent  = regexp.MustCompile(`^ *\t`)
	starValue  = regexp.MustCompile(`(?:^|[:,\[-])\s*\*`)
)

// explainSyntax turns an error of the YAML parser into a sentence with a fix.
func explainSyntax(err error, text string) error {
	cause := yamlPrefix.ReplaceAllString(err.Error(), "")
	lines := strings.SplitAfter(text, "\n")
	// The parser names no line, or that of the enclosing block. The line at
	// fault is the first at which the text fails in this way.
	index := sort.Search(len(lines)-1, func(i int) bool { return failsWith(strings.Join(lines[:i+1], ""), err) })
	line, number := lines[index], index+1
	switch {
	case tabIndent.MatchString(line) && (strings.Contains(cause, "tab character") || strings.Contains(cause, "cannot start any token")):
		return at(number, "a tab is used for indentation, which YAML forbids: indent with spaces")
	case strings.HasPrefix(line, "```"):
		return at(number, "a Markdown fence is not YAML: remove the lines that start with ```")
	case starValue.MatchString(line) && (strings.Contains(cause, "anchor") || strings.Contains(cause, "alphabetic")):
		return at(number, `a value that starts with * is read as a YAML alias: put it in quotes, as in "**/*_test.go"`)
	case strings.Contains(cause, "mapping values"):
		return at(number, `a ": " stands where no key can: line the key up with its neighbours, or put the value in quotes`)
	case strings.Contains(cause, "escape"):
		return at(number, "a backslash in double quotes starts an escape that YAML does not have: use single quotes, or write the character itself")
	case strings.Contains(cause, openQuote):
		return at(number, "a quote is never closed: add the closing quote")
	case strings.Contains(cause, "max depth"):
		return at(number, "this is nested deeper than any setting: remove the extra brackets or indentation")
	}
	return at(number, "this is not valid YAML (%.80s): check the indentation, commas and brackets, and put a value with punctuation in quotes", cause)
}

func failsWith(text string, want error) bool {
	stream := yaml.NewDecoder(strings.NewReader(text))
	for {
		if err := stream.Decode(new(yaml.Node)); err != nil {
			// The line of an open quote's error moves with the end of the text.
			return err.Error() == want.Error() || (strings.Contains(err.Error(), openQuote) && strings.Contains(want.Error(), openQuote))
		}
	}
}
