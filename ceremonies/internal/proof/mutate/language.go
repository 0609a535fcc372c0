package mutate

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// language is as much of a syntax as it takes to keep out of comments and strings.
type language struct {
	// tokens matches a comment in its first group, and otherwise a string.
	tokens *regexp.Regexp
	rules  []rule
}

const (
	slashComment = `(//.*|/\*(?s:.*?)\*/)`
	doubleQuoted = `|"(?:\\.|[^"\\\n])*"`
	singleQuoted = `|'(?:\\.|[^'\\\n])*'`
)

var (
	braces = &language{regexp.MustCompile(slashComment + doubleQuoted + singleQuoted + "|`[^`]*`"), codeRules}
	// In Rust a lone quote starts a lifetime.
	rust = &language{regexp.MustCompile(slashComment + doubleQuoted + `|'(?:\\.|[^'\\])'`), codeRules}
	// A triple-quoted string is most often documentation.
	hashes = &language{regexp.MustCompile(`(#.*|"""(?s:.*?)"""|'''(?s:.*?)''')` + doubleQuoted + singleQuoted), codeRules}
	shell  = &language{regexp.MustCompile(`(?m)((?:^|[ \t])#.*)` + doubleQuoted + `|'[^'\n]*'`), shellRules}

	extensions = map[*language][]string{
		braces: strings.Fields(".go .js .jsx .mjs .cjs .ts .tsx .mts .cts .c .h .cc .cpp .cxx .hpp .java .kt .scala .cs .swift .dart .php .zig"),
		rust:   {".rs"},
		hashes: {".py", ".rb"},
		shell:  {".sh", ".bash", ".zsh"},
	}
	shebangs = map[*language]*regexp.Regexp{
		braces: regexp.MustCompile(`\A#!.*\bnode\s`),
		hashes: regexp.MustCompile(`\A#!.*\b(python[\d.]*|ruby)\s`),
		shell:  regexp.MustCompile(`\A#!.*\b(ba|da|z)?sh\s`),
	}
)

// languageOf returns nil for documents, data and languages that it does not know.
func languageOf(file string, content []byte) *language {
	for lang, known := range extensions {
		if slices.Contains(known, path.Ext(file)) {
			return lang
		}
	}
	for _, lang := range []*language{shell, hashes, braces} {
		if path.Ext(file) == "" && shebangs[lang].Match(content) {
			return lang
		}
	}
	return nil
}

// inString stands for each byte of a string's text.
const inString = '\x00'

// mask returns the lines twice, with every byte in its place: with comments
// blanked, and with the text of strings hidden as well.
func (l *language) mask(content []byte) (code, masked []string) {
	plain, hidden := bytes.Clone(content), bytes.Clone(content)
	for _, at := range l.tokens.FindAllSubmatchIndex(content, -1) {
		if at[2] < 0 {
			fill(hidden[at[0]+1:at[1]-1], inString)
			continue
		}
		fill(plain[at[0]:at[1]], ' ')
		fill(hidden[at[0]:at[1]], ' ')
	}
	return lines(plain), lines(hidden)
}

func fill(text []byte, with byte) {
	for i := range text {
		if text[i] != '\n' {
			text[i] = with
		}
	}
}

func lines(content []byte) []string {
	return slices.Collect(strings.Lines(string(content)))
}
