package mutate

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/lex"
)

// inString stands for each byte of a string's text.
const inString = '\x00'

// mask returns the lines twice, with every byte in its place: with all that is
// not worth breaking blanked, and with the text of strings hidden as well.
func mask(path string, content []byte) (code, masked []string) {
	source := lex.Scan(path, content)
	plain := slices.Clone(content)
	fill(plain, ' ')
	hidden := slices.Clone(plain)
	for i := 0; i < len(source.Tokens); {
		if end := ignored(source, i); end > i {
			i = end
			continue
		}
		token := source.At(i)
		copy(plain[token.Start:], token.Text)
		copy(hidden[token.Start:], token.Text)
		if token.Kind == lex.String || token.Kind == lex.Regexp {
			fill(hidden[token.Start:token.End()], inString)
			keepQuotes(hidden[token.Start:token.End()], token.Text)
		}
		i++
	}
	return lines(plain), lines(hidden)
}

func keepQuotes(hidden []byte, text string) {
	for _, i := range []int{0, len(text) - 1} {
		if strings.ContainsRune("\"'`", rune(text[i])) {
			hidden[i] = text[i]
		}
	}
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

// ignored returns the index after what starts at a token and is not worth
// breaking, since no reader would ask for a test of it. It is i for anything else.
func ignored(s *lex.Source, i int) int {
	switch token := s.At(i); {
	case token.Kind == lex.Markup:
		return i + 1
	case s.Language == lex.Shell:
		return shellMessage(s, i)
	case s.At(i-1).Is("throw", "raise") && token.Kind == lex.Word:
		// That something is thrown is behaviour, and its wording is not.
		return s.Find(i, s.LineEnd(i), ";")
	case token.Is("(") && isIncidental(s, i), token.Is("{") && s.At(i-1).End() == token.Start && strings.HasSuffix(s.At(i-1).Text, "Error"):
		return s.Next(i)
	case !token.StartsLine:
		return i
	case isTypeOnly(s, i):
		return typeEnd(s, i)
	case isText(s, i), isInitialValue(s, i), isLogging(s, i):
		return s.LineEnd(i)
	default:
		return i
	}
}

// incidentalCall matches the end of what is called to make an error, to warn, to wait or to reserve room.
var incidentalCall = regexp.MustCompile(`(?i)(error|errorf|exception|warning|warn|warnf|panic|fatal|fatalf|wrapf?|errors \. new|deprecat\w*|(panic|bail|anyhow|unreachable|todo|eprintln|eprint) !|\. (expect|context)|\bmake|with_capacity|sleep)$`)

func isIncidental(s *lex.Source, open int) bool {
	toStderr := strings.Contains(strings.ToLower(s.Join(open+1, open+4)), "stderr")
	return toStderr || incidentalCall.MatchString(s.Join(max(open-3, 0), open)) && !s.At(open-2).Is("func", "def", "function", "fn")
}

var logCall = regexp.MustCompile(`(?i)^(\w+ (\.|::) ){0,2}(_?(log|logger|logging|slog|warnings) (\.|::) \w+|console \. (warn|error|debug|info|trace)|(debug|trace|info|warn) !|debug) [(!]`)

func isLogging(s *lex.Source, i int) bool { return logCall.MatchString(s.Join(i, i+8)) }

var messageName = regexp.MustCompile(`(?i)^(\w*(msg|message|help|usage|description|hint|reason)|short|long|__\w+__)$`)

// isText reports whether a line starts a docstring, or gives a message its wording.
func isText(s *lex.Source, i int) bool {
	if s.At(i).Kind == lex.String {
		return s.At(i).Parent < 0 && s.LineEnd(i) == i+1
	}
	name, value := assignment(s, i)
	return messageName.MatchString(name) && (s.At(value).Kind == lex.String || s.At(value).Is("(", "[", "fmt"))
}

// assignment returns the variable or the key that a line sets, and the index of its value.
func assignment(s *lex.Source, i int) (name string, value int) {
	end := s.LineEnd(i)
	for s.At(i).Is("export", "const", "let", "mut", "var", "private", "self", "this", ".") {
		i++
	}
	sign := s.Find(i, end, "=", ":=")
	if sign == end && s.At(i+1).Is(":") {
		sign = i + 1
	}
	if sign == end || sign > i+2 && !s.At(i+1).Is(":") || s.At(i).Is("if", "else", "return") {
		return "", 0
	}
	return s.At(i).Text, sign + 1
}

var initialValue = regexp.MustCompile("^((ref|useState|useRef|\\$state)( <.*>)? \\( )?(0|0\\.0|- 1|\"\"|''|``|(?i:false|true))( \\))?( ;)?$")

// isInitialValue reports whether a line gives a variable a blank first value, which a later line replaces.
func isInitialValue(s *lex.Source, i int) bool {
	name, value := assignment(s, i)
	if name == "" || !initialValue.MatchString(s.Join(value, s.LineEnd(i))) {
		return false
	}
	if s.At(value).Kind == lex.Word && !s.At(value).Is("true", "false", "True", "False") {
		return true
	}
	declared := s.At(i).Is("let", "var", "private") || s.At(value-1).Is(":=")
	for j, token := range s.Tokens {
		if (j < i && !declared || j > value) && token.Is(name) && s.At(j+1).Is("=") {
			return j > value
		}
	}
	return false
}

func isTypeOnly(s *lex.Source, i int) bool {
	if s.At(i).Is("export", "pub") {
		i++
	}
	declares := s.At(i).Is("type", "interface", "declare", "struct") && s.At(i+1).Kind == lex.Word
	attribute := s.At(i).Is("#") && s.Language == lex.Rust
	return declares || attribute || s.Join(i, i+2) == "if TYPE_CHECKING" || strings.HasSuffix(s.Path, ".d.ts") || strings.HasSuffix(s.Path, ".pyi")
}

// typeEnd follows a type over the lines that an operator joins.
func typeEnd(s *lex.Source, i int) int {
	end := s.LineEnd(i)
	for end < len(s.Tokens) && (s.At(end-1).Is("=", "|", "&", "?", "<", ",", "=>") || s.At(end).Is("|", "&", "?", ":", ">", "extends")) {
		end = s.LineEnd(end)
	}
	return end
}

// shellMessage moves over a command that writes words to the standard error.
func shellMessage(s *lex.Source, i int) int {
	if !s.At(i).Is("echo", "printf") {
		return i
	}
	end := s.Find(i, s.LineEnd(i), ";", "&&", "||")
	if text := s.Slice(i+1, end); strings.Contains(text, ">&2") && strings.ContainsFunc(text, unicode.IsLetter) {
		return end
	}
	return i
}
