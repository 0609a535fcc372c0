package detect

import (
	"regexp"
	"slices"
	"strings"
)

var (
	plainWord = regexp.MustCompile(`^[\w./@+-]+$`)
	// inertCommand runs no test. It may be what a generator left as a reminder.
	inertCommand = regexp.MustCompile(`^[\s@+-]*(?:(?:echo|printf|exit|true|false|:)(?:\s.*)?|#.*)?$`)
	quotedText   = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	separator    = regexp.MustCompile(`[;&|\n]+`)
)

// words joins the parts of a command, leaving out the empty ones.
func words(parts ...string) string { return joinPresent(parts, " ") }

// sequence runs commands until one fails, leaving out the empty ones.
func sequence(commands ...string) string { return joinPresent(commands, " && ") }

func joinPresent(parts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}

// quote makes one shell word of a name that the tree supplied.
func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// commands splits a script into its simple commands, without their quoted text.
func commands(script string) []string {
	return separator.Split(quotedText.ReplaceAllString(script, `""`), -1)
}

// inert reports whether a script does nothing but print and exit.
func inert(script string) bool {
	return !slices.ContainsFunc(commands(script), func(c string) bool { return !inertCommand.MatchString(c) })
}
