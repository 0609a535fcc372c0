package config

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/format"
)

// readText returns a file's text as YAML wants it, however it was saved.
func readText(data []byte) (string, error) {
	if len(data) > MaxSize {
		return "", fmt.Errorf("the configuration is over the limit of %d KiB: move long commands into scripts", MaxSize>>10)
	}
	content := lineEnds.Replace(text.Decode(data))
	invalid := func(line string) bool { return !utf8.ValidString(line) }
	if bad := slices.IndexFunc(strings.Split(content, "\n"), invalid); bad >= 0 {
		return "", at(bad+1, "this is not UTF-8 text: save the file as UTF-8")
	}
	return pastedSpaces.ReplaceAllStringFunc(content, func(spaces string) string { return strings.ReplaceAll(spaces, "\u00a0", " ") }), nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// pastedSpaces matches the places where a no-break space, as copied from a web
// page, stands for YAML's own: around a line's key, and at its end.
var pastedSpaces = regexp.MustCompile(`(?m)^[ \x{a0}-]*(?:[\w-]+:[ \x{a0}]+)?|[ \x{a0}]+$`)

// document returns the text's one YAML document, or a null.
func document(text string) (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag}
	stream := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		switch err := stream.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainSyntax(err, text)
		case isNull(doc.Content[0]):
		case !isNull(root):
			return nil, at(doc.Line, `a second document starts here: remove the "---" and keep all settings in one`)
		default:
			root = doc.Content[0]
		}
	}
}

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

// formatKey states a file's version. It describes the file, and so is not a setting.
const formatKey = "format"

// takeFormat checks a document's version and takes it out. That comes first,
// since a newer format may have changed any other key.
func takeFormat(root *yaml.Node) error {
	if root.Kind != yaml.MappingNode {
		return nil
	}
	var settings []*yaml.Node
	for pair := range slices.Chunk(root.Content, 2) {
		name, value := pair[0], pair[1]
		switch version, err := strconv.Atoi(value.Value); {
		case name.Value != formatKey:
			settings = append(settings, pair...)
		case isNull(value):
		case err != nil || version < 1:
			return wrongType(value, formatKey, fmt.Sprintf("the version of the file's format, which is %d, or leave it out", format.Config))
		case version > format.Config:
			return fmt.Errorf("line %d: %w", name.Line, &format.NewerError{Format: "configuration", Version: version, Newest: format.Config})
		}
	}
	root.Content = settings
	return nil
}
