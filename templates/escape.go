package templates

import (
	"strings"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/text"
)

// maxEscaped bounds an escaped text, in characters before the escapes.
const maxEscaped = 600

var (
	// codeSpan matches only one that starts a word, since a bare URL would swallow its opening backtick.
	codeSpan = lazy.Regexp("(?:^| )\\(?`[^`]+`")
	// blockStart matches what would open a heading, a quote, a list or a rule.
	blockStart = lazy.Regexp(`^(\d*)([#>+.)-])`)
	// closingUnderscores can end an emphasis. The others stay, so that a local path is still found and shortened.
	closingUnderscores = lazy.Regexp(`_+\b`)
	// A bare URL would swallow a backslash too, so "<" becomes an entity.
	markup = strings.NewReplacer("&", "&amp;", "<", "&lt;", `\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`, "~", `\~`, "$", `\$`)
)

// escape puts someone else's text on one line that Markdown shows as it is
// written, with no HTML, image or disguised link. Inline code stays code.
func escape(s string) string {
	// An escape could hide a mention or a closing keyword from a later Sanitize.
	s = github.Sanitize(text.Clip(s, maxEscaped))
	var out strings.Builder
	done := 0
	for _, span := range codeSpan().FindAllStringIndex(s, -1) {
		out.WriteString(escapeMarkup(s[done:span[0]]))
		out.WriteString(s[span[0]:span[1]])
		done = span[1]
	}
	out.WriteString(escapeMarkup(s[done:]))
	return blockStart().ReplaceAllString(out.String(), `$1\$2`)
}

func escapeMarkup(s string) string {
	return closingUnderscores().ReplaceAllStringFunc(markup.Replace(s), func(run string) string { return strings.Repeat(`\_`, len(run)) })
}

// escapeCell is escape for a table.
func escapeCell(s string) string { return strings.ReplaceAll(escape(Line(s)), "|", `\|`) }
