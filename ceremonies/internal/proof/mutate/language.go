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

// rank orders faults by how likely they are to compile and to matter.
type rank int

const (
	logic rank = iota
	literal
	undo
)

// rule replaces what the first group of its pattern matches.
type rule struct {
	rank    rank
	pattern *regexp.Regexp
	with    string
}

func newRule(rank rank, pattern, with string) rule {
	return rule{rank, regexp.MustCompile(pattern), with}
}

// swap needs spaces around the operator, which tells it from generics, pointers and tags.
func swap(from, to string) rule {
	return newRule(logic, `\S (`+regexp.QuoteMeta(from)+`) `, to)
}

var codeRules = []rule{
	swap("===", "!=="), swap("!==", "==="), swap("==", "!="), swap("!=", "=="),
	swap("<=", ">"), swap(">=", "<"), swap("<", ">="), swap(">", "<="),
	swap("&&", "||"), swap("||", "&&"), swap("and", "or"), swap("or", "and"),
	swap("*", "+"), swap("/", "*"), swap("-", "+"), swap("+=", "-="),
	newRule(logic, `^[^\x00]*[\w)] (\+) [^\x00]*$`, "-"), // not where strings are joined
	newRule(logic, `\b(true)\b`, "false"), newRule(logic, `\b(false)\b`, "true"),
	newRule(logic, `\b(True)\b`, "False"), newRule(logic, `\b(False)\b`, "True"),
	newRule(literal, `(?:^|[^\w.])(0)(?:[^\w.]|$)`, "1"),
	newRule(literal, `(?:^|[^\w.])([1-9]\d*)(?:[^\w.]|$)`, "0"),
	newRule(literal, "[\"'`]()\x00", "x"),
}

// shellRules leave redirections, paths and the order of commands alone.
var shellRules = []rule{
	swap("-eq", "-ne"), swap("-ne", "-eq"), swap("-lt", "-ge"), swap("-ge", "-lt"), swap("-gt", "-le"), swap("-le", "-gt"),
	swap("=", "!="), swap("==", "!="), swap("!=", "="),
	newRule(logic, `\[ (-z) `, "-n"), newRule(logic, `\[ (-n) `, "-z"),
	newRule(logic, `\$\(\([^()]*\w ?([*/-]) ?[\w$]`, "+"), newRule(logic, `\$\(\([^()]*\w ?(\+) ?[\w$]`, "-"),
	newRule(literal, `\b(?:echo|printf) +["']?()[^\s>-]`, "x"),
	newRule(literal, `\b(?:exit|return) ([1-9]\d*)\b`, "0"),
}

var (
	// A string alone on its line is an import in Go and a directive in JavaScript.
	importLine = regexp.MustCompile(`^\s*((import|from|package|use|#\s*include)\b|#[!\[]|(_ )?["']\x00*["'];?\s*$)|\brequire\(`)
	// A broken loop may never end, and any test notices Go's error check inverted.
	riskyLine = regexp.MustCompile(`^\s*(for|while|until)\b|\berr != nil \{`)
	// A fault could aim such a deletion at the wrong directory.
	deletesDirs = regexp.MustCompile(`\brm\s+(-\w+\s+)*-\w*[rR]|RemoveAll\(|rmtree|\brm(Sync)?\(|remove_dir_all|rimraf|rm_rf?\b`)
)
