package stub

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/lex"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// outline is what a language finds in one side of a file.
type outline struct {
	*lex.Source
	functions    []*function
	declarations []*declaration
	// starts has, for each scope, the offset where a first declaration can go.
	starts map[string]int
	// calls are the names that are called while the file loads.
	calls []string
	// onChange are the edits that go with any other.
	onChange []edit
}

// function is an outermost function, or a method.
type function struct {
	file *outline
	// name is qualified by its class or object. Callers write alias.
	name, alias string
	// header and code are the tokens before and in the body, for comparing.
	header, code string
	body         span
	// given is what the body gets from its signature: parameters, and traits such
	// as being async. An old body fits a new signature that gives what it needs.
	given, needs []string
	// mentions are the names that the body may use, and calls those that it calls.
	mentions, calls []string
	// empty are the edits that empty it. There are none if it does nothing anyway.
	empty []edit
	// onChange are the edits that go with emptying or restoring it.
	onChange []edit
	// atLoad means that it may run while the file loads, whoever names it.
	atLoad bool
}

// declaration is a statement outside functions, or a member of a class or a struct.
type declaration struct {
	// scope is the class, struct or wrapper that it is in, or "".
	scope string
	// owner is the type of a method that is declared outside it.
	owner string
	names []string
	// text declares the names anew, when it is put after any other declaration of its scope.
	text string
	end  int
	// mentions are the names that it may use.
	mentions []string
	imported bool
	// data are its literals and calls outside functions: what it does, beyond declaring.
	data []string
}

// key tells one of a declaration's names from all others in its namespace.
func (d *declaration) key(name string) string { return qualify(cmp.Or(d.owner, d.scope), name) }

func qualify(scope, name string) string {
	if scope == "" || name == "" {
		return scope + name
	}
	return scope + "." + name
}

// readers return false for a file that they do not understand.
var readers = map[lex.Language]func(*outline) bool{
	lex.Go:         readGo,
	lex.Python:     readPython,
	lex.JavaScript: readJavaScript,
}

// maxFile is in bytes. A larger file is generated.
const maxFile = 1 << 20

// read returns nil for a file that it does not understand.
func read(file string, content []byte) *outline {
	reader := readers[lex.LanguageOf(file, content)]
	if reader == nil || len(content) > maxFile {
		return nil
	}
	o := &outline{Source: lex.Scan(file, content), starts: map[string]int{}}
	if o.Malformed || !reader(o) {
		return nil
	}
	return o
}

// namespace is the same for the files that share their top-level names.
func (o *outline) namespace() string {
	if o.Language == lex.Go {
		return path.Dir(o.Path)
	}
	return o.Path
}

// addFunction records a function whose body is the tokens from one up to another.
func (o *outline) addFunction(f *function, from, to int) {
	f.file, f.code, f.calls = o, o.Join(from, to), o.callsIn(from, to)
	o.functions = append(o.functions, f)
}

// callsIn returns the names that are called, or applied as decorators.
func (o *outline) callsIn(from, to int) []string {
	var names []string
	for i := from; i < to; i++ {
		if o.isCall(i) {
			names = append(names, o.At(i).Text)
		}
	}
	return names
}

func (o *outline) isCall(i int) bool {
	if o.At(i).Kind != lex.Word || o.At(i).Is("if", "for", "while", "switch", "catch", "return", "in", "async", "func") {
		return false
	}
	first := i
	for o.At(first-1).Is(".") && i-first < 10 {
		first -= 2
	}
	return o.At(i+1).Is("(") || o.At(i-1).Is("new") || o.At(first-1).Is("@")
}

// evaluate notes a token that is run as its file loads.
func (o *outline) evaluate(d *declaration, i int) {
	switch token := o.At(i); {
	case o.isCall(i):
		o.calls = append(o.calls, token.Text)
		d.data = append(d.data, token.Text)
	case token.Kind != lex.Word && token.Kind != lex.Punct, token.Is("true", "false", "True", "False", "lambda"):
		d.data = append(d.data, o.Join(i, i+1))
	}
}

var identifier = regexp.MustCompile(`#?[\pL_$][\pL\w$]*`)

// mentionsIn returns the names among some tokens, and in their strings and
// markup, which may hold code.
func (o *outline) mentionsIn(from, to int) []string {
	var names []string
	for i := from; i < to; i++ {
		switch token := o.At(i); token.Kind {
		case lex.Word:
			names = append(names, token.Text)
		case lex.String, lex.Markup:
			names = append(names, identifier.FindAllString(token.Text, -1)...)
		}
	}
	return immutable.Distinct(names)
}

func intersect(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(name string) bool { return !slices.Contains(b, name) })
}

// span is a range of bytes.
type span struct{ start, end int }

// spanOf returns the bytes from one token up to another.
func (o *outline) spanOf(from, to int) span { return span{o.At(from).Start, o.At(to - 1).End()} }

func (o *outline) textOf(s span) string { return o.Text[s.start:s.end] }

// edit replaces a span.
type edit struct {
	span
	with string
}

func insert(offset int, text string) edit { return edit{span{offset, offset}, text} }

// apply makes the edits, and insertions at one offset in their order. It returns false if two overlap.
func apply(text string, edits []edit) ([]byte, bool) {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var edited strings.Builder
	done := 0
	for _, e := range edits {
		if e.start < done || e.end < e.start {
			return nil, false
		}
		edited.WriteString(text[done:e.start])
		edited.WriteString(e.with)
		done = e.end
	}
	return []byte(edited.String() + text[done:]), true
}
