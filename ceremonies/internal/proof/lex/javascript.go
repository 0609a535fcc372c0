package lex

import (
	"path"
	"regexp"
	"strings"
)

var javaScript = syntax{
	language:   JavaScript,
	extensions: strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .cts"),
	shebang:    regexp.MustCompile(`\A#!.*\bnode\s`),
	scan: func(s *scanner) {
		s.lineComment("#!")
		scanScript(s, path.Ext(s.Path))
	},
}

// component is a Vue or a Svelte file.
var component = syntax{language: JavaScript, extensions: []string{".vue", ".svelte"}, scan: scanComponent}

var (
	scriptElement  = regexp.MustCompile(`(?sm)<!--.*?-->|^[ \t]*<script((?:\s(?:"[^"]*"|'[^']*'|[^"'>])*)?)>(.*?)</script\s*>`)
	scriptLanguage = regexp.MustCompile(`\blang=["']?(\w+)`)
)

func scanComponent(s *scanner) {
	offset := s.pos
	for _, at := range scriptElement.FindAllStringSubmatchIndex(s.rest(), -1) {
		if at[2] < 0 {
			continue
		}
		extension := ".js"
		if found := scriptLanguage.FindStringSubmatch(s.Text[offset+at[2] : offset+at[3]]); found != nil {
			extension = "." + found[1]
		}
		s.newline = true
		s.take(Markup, offset+at[4]-s.pos)
		s.end, s.newline = offset+at[5], true
		scanScript(s, extension)
	}
	s.end, s.newline = len(s.Text), true
	s.take(Markup, s.end-s.pos)
}

const (
	// maxNesting bounds the templates and elements within each other.
	maxNesting = 200
	// maxRetries bounds the work lost to a "<" that turns out to start no element.
	maxRetries = 200
)

// script reads JavaScript and TypeScript, where the meaning of "/" and "<"
// depends on what comes before.
type script struct {
	*scanner
	jsx              bool
	nesting, retries int
	// heads has an entry for each open parenthesis: whether a statement follows it, as after "if".
	heads []bool
	// afterHead is that entry of the parenthesis that closed last.
	afterHead bool
}

func scanScript(s *scanner, extension string) {
	s.Typed = s.Typed || strings.Contains(extension, "ts")
	js := script{scanner: s, jsx: !strings.HasSuffix(extension, "ts")}
	for reading := true; reading; {
		reading = s.more() && js.token()
	}
}

var (
	regexpLiteral = regexp.MustCompile(`^/(\\.|\[(\\.|[^\]\\\n])*\]|[^/\\\[\n])+/[a-z]*`)
	privateName   = regexp.MustCompile(`^#[\w$]+`)
)

func (s *script) token() bool {
	switch s.Text[s.pos] {
	case '"', '\'':
		return s.quoted(s.rest()[:1])
	case '`':
		return s.template()
	case '#':
		return s.match(Word, privateName) || s.plain()
	case '/':
		return s.slashComment() || s.expectsValue() && s.match(Regexp, regexpLiteral) || s.plain()
	case '<':
		return s.jsx && s.expectsValue() && s.tryElement() || s.plain()
	case '(':
		s.heads = append(s.heads, s.last().Is("if", "while", "for") && !s.afterDot())
	case ')':
		if n := len(s.heads) - 1; n >= 0 {
			s.afterHead, s.heads = s.heads[n], s.heads[:n]
		}
	}
	return s.space() || s.plain()
}

// afterDot reports whether the last token is the name of a property.
func (s *script) afterDot() bool { return s.At(len(s.Tokens)-2).Is(".", "?.") }

func (s *script) expectsValue() bool {
	switch last := s.last(); {
	case last.Kind == Word:
		return !s.afterDot() && last.Is("return", "typeof", "case", "default", "do", "else", "in", "of", "void", "yield", "await", "throw", "delete")
	case last.Is(")"):
		return s.afterHead
	case last.Is("}"):
		return s.newline
	case last.Is("!"):
		// In TypeScript it may follow a value, with no space between them.
		before := s.At(len(s.Tokens) - 2)
		return before.End() < last.Start || before.Kind != Word && !before.Is(")", "]")
	default:
		return last.Kind == None || last.Kind == Punct && !last.Is("]", "++", "--")
	}
}

func (s *script) template() bool {
	start := s.pos
	s.pos++
	for s.more() && !s.has("`") {
		if !s.has("${") {
			s.character()
			continue
		}
		s.emit(String, start)
		s.embedded("${")
		start = s.pos
	}
	if !s.skip("`") {
		s.Malformed = true
	}
	s.emit(String, start)
	return true
}

// embedded reads the code in a template or an element, with its braces.
func (s *script) embedded(opening string) {
	s.take(Punct, len(opening))
	s.nesting++
	defer func() { s.nesting-- }()
	if s.nesting > maxNesting {
		s.pos, s.Malformed = s.end, true
	}
	for depth := 1; depth > 0 && s.more(); s.token() {
		if s.has("{") {
			depth++
		} else if s.has("}") {
			depth--
		}
	}
}

// tryElement reads JSX, unless the "<" starts type parameters.
func (s *script) tryElement() bool {
	before, scanned, tokens, malformed := *s, *s.scanner, len(s.Tokens), s.Malformed
	if s.retries < maxRetries && s.element() {
		return true
	}
	before.retries = s.retries + 1
	*s, *s.scanner = before, scanned
	s.Tokens, s.Malformed = s.Tokens[:tokens], malformed
	return false
}

var (
	tagStart = regexp.MustCompile(`^<(/?\s*>|/?\s*[\pL_$][\pL\w$.:-]*(<[^=/]*?>+)?)`)
	// tagFiller is what a tag holds beside code: names, quoted values and comments.
	tagFiller = regexp.MustCompile(`^([\s\pL\w$:=-]|"[^"]*"|'[^']*'|//.*|/\*(?s:.*?)\*/)+`)
)

// element reports whether a whole element starts here.
func (s *script) element() bool {
	start, depth, inTag := s.pos, 0, false
	for s.more() {
		switch {
		case s.has("{"):
			s.emit(Markup, start)
			s.embedded("{")
			start = s.pos
		case inTag && s.skip("/>"):
			inTag = false
			depth--
		case inTag && s.skip(">"):
			inTag = false
		case inTag:
			filler := tagFiller.FindString(s.rest())
			if filler == "" {
				return false
			}
			s.skip(filler)
		case s.has("<"):
			tag := tagStart.FindString(s.rest())
			if tag == "" {
				return false
			}
			s.skip(strings.TrimSuffix(tag, ">"))
			if strings.Count(tag, "<") > 1 {
				s.skip(">")
			}
			inTag = true
			if strings.HasPrefix(tag, "</") {
				depth--
			} else {
				depth++
			}
		case s.has(">") || s.has("}"):
			return false
		default:
			s.pos++
		}
		if depth <= 0 && !inTag {
			return depth == 0 && s.emit(Markup, start)
		}
	}
	return false
}
