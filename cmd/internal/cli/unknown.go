package cli

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/templates"
)

// unspacedScripts write whole sentences without a space.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

// isWord reports whether an argument could be a mistyped command, which must never start a paid sprint.
func isWord(arg string) bool {
	return len(strings.Fields(arg)) == 1 && !strings.ContainsFunc(arg, func(r rune) bool { return unicode.In(r, unspacedScripts...) })
}

func unknownCommand(root *cobra.Command, args []string) error {
	word := templates.Line(args[0])
	if near := root.SuggestionsFor(word); len(near) > 0 {
		return fmt.Errorf("%q is no command: did you mean `scrum %s`?", word, near[0])
	}
	return fmt.Errorf("%q is no command: see `scrum --help`, or start a sprint with scrum run %q", word, templates.Line(strings.Join(args, " ")))
}
