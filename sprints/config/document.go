package config

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/scrum-cli/scrum/internal/text"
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
