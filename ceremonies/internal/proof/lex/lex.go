// Package lex splits source code into tokens, for the packages that read a
// story's code without compiling it. It drops comments and pairs brackets.
package lex

import (
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"
)

// Language is a family of syntaxes that are read alike.
type Language int

// The languages. JavaScript includes TypeScript and the scripts of Vue and
// Svelte files, and CLike is any other language with C's comments and strings.
const (
	Unknown Language = iota
	Go
	JavaScript
	Python
	Rust
	Ruby
	Shell
	CLike
)

// syntax tells a language's files from others, and reads them.
type syntax struct {
	language   Language
	extensions []string
	// shebang matches a script that has no extension. It may be nil.
	shebang *regexp.Regexp
	scan    func(*scanner)
}

var syntaxes = []syntax{golang, javaScript, component, python, rust, ruby, shell, cLike}

func syntaxOf(file string, content []byte) syntax {
	extension := path.Ext(file)
	for _, s := range syntaxes {
		if slices.Contains(s.extensions, extension) || extension == "" && s.shebang != nil && s.shebang.Match(content) {
			return s
		}
	}
	return syntax{}
}

// LanguageOf returns Unknown for documents, data and other languages.
func LanguageOf(file string, content []byte) Language {
	return syntaxOf(file, content).language
}

// Kind is what a token is.
type Kind int

// The kinds of tokens.
const (
	// None is the kind of what lies before the first token and after the last.
	None Kind = iota
	// Word is a name or a keyword.
	Word
	Number
	// String has its quotes. A template is a String on each side of every "${", code and "}".
	String
	Regexp
	// Punct is an operator, a bracket or a separator.
	Punct
	// Markup is JSX, a here-document, or the part of a component that is no script.
	Markup
)

// Token is a word, a literal or a sign.
type Token struct {
	Kind Kind
	Text string
	// Start is an offset in bytes, and Line counts from 1.
	Start, Line int
	// StartsLine is false after a backslash that continues a line.
	StartsLine bool
	// Pair is the index of a bracket's partner. Any other token has its own.
	Pair int
	// Parent is the index of the innermost bracket that is open around the token, or -1.
	Parent int
}

// End is the offset after the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// Is reports whether the token is one of these words or signs.
func (t Token) Is(texts ...string) bool {
	return t.Kind != Markup && t.Kind != String && slices.Contains(texts, t.Text)
}

// Opens reports whether the token is an opening bracket.
func (t Token) Opens() bool { return t.Is("(", "[", "{", "${") }

// Closes reports whether the token is a closing bracket.
func (t Token) Closes() bool { return t.Is(")", "]", "}") }

// Source is a file and its tokens.
type Source struct {
	Path     string
	Text     string
	Language Language
	// Typed is set for TypeScript.
	Typed  bool
	Tokens []Token
	// Malformed is set if a string, a comment or a bracket is left open, or the
	// language is unknown. The tokens are then a best guess.
	Malformed bool
}

// Scan reads a file in the language that its name or its shebang gives.
func Scan(file string, content []byte) *Source {
	syntax := syntaxOf(file, content)
	source := &Source{Path: file, Text: string(content), Language: syntax.language}
	if syntax.language == Unknown || strings.Contains(source.Text, "\x00") {
		source.Malformed = true
		return source
	}
	s := &scanner{Source: source, end: len(content)}
	s.skip("\uFEFF")
	syntax.scan(s)
	source.numberLines()
	source.pairBrackets()
	return source
}

// At returns a token, which is of the kind None if the index is out of range.
func (s *Source) At(i int) Token {
	if i < 0 || i >= len(s.Tokens) {
		return Token{Pair: i, Parent: -1}
	}
	return s.Tokens[i]
}

// Next returns the index after a token, or after the brackets that it opens.
func (s *Source) Next(i int) int { return max(i, s.At(i).Pair) + 1 }

// Index returns the index of the first token that starts at or after an offset.
func (s *Source) Index(offset int) int {
	return sort.Search(len(s.Tokens), func(i int) bool { return s.Tokens[i].Start >= offset })
}

// Find returns the index of the first of these words or signs from one token up
// to another, outside any brackets that open on the way. It is to if there is none.
func (s *Source) Find(from, to int, texts ...string) int {
	for from < to && !s.At(from).Is(texts...) {
		from = s.Next(from)
	}
	return min(from, to)
}

// Slice returns the text from one token up to another, as it is written.
func (s *Source) Slice(from, to int) string {
	to = min(to, len(s.Tokens))
	if from < 0 || from >= to {
		return ""
	}
	return s.Text[s.Tokens[from].Start:s.Tokens[to-1].End()]
}

// Join returns the tokens from one up to another with a space between them, so
// that comments, layout and line endings make no difference.
func (s *Source) Join(from, to int) string {
	var texts []string
	for i := from; i < to; i++ {
		texts = append(texts, s.At(i).Text)
	}
	return strings.ReplaceAll(strings.Join(texts, " "), "\r\n", "\n")
}

func (s *Source) numberLines() {
	line, offset := 1, 0
	for i := range s.Tokens {
		token := &s.Tokens[i]
		line += strings.Count(s.Text[offset:token.Start], "\n")
		token.Line, offset = line, token.Start
	}
}

var closers = map[string]string{"(": ")", "[": "]", "{": "}", "${": "}"}

func (s *Source) pairBrackets() {
	open := -1
	for i := range s.Tokens {
		token := &s.Tokens[i]
		token.Pair, token.Parent = i, open
		switch {
		case token.Opens():
			open = i
		case token.Closes() && closers[s.At(open).Text] == token.Text:
			s.Tokens[open].Pair, token.Pair = i, open
			open = s.Tokens[open].Parent
			token.Parent = open
		case token.Closes():
			s.Malformed = true
		}
	}
	if open >= 0 {
		s.Malformed = true
	}
}

// LineEnd returns the index of the first token on a later line than one, outside
// any brackets that open on the way, or of the bracket that closes around it.
func (s *Source) LineEnd(i int) int {
	i = s.Next(i)
	for i < len(s.Tokens) && !s.At(i).StartsLine && !s.At(i).Closes() {
		i = s.Next(i)
	}
	return min(i, len(s.Tokens))
}
