package stub

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/lex"
)

type pythonReader struct{ *outline }

// pythonStatement is a range of tokens: decorators from first, a line of its
// own from head, and what is indented under that from block up to end.
type pythonStatement struct{ first, head, block, end int }

func readPython(o *outline) bool {
	return pythonReader{o}.suite(0, len(o.Tokens), "", true)
}

func (r pythonReader) indent(i int) string {
	before := r.Text[:r.At(i).Start]
	return before[len(strings.TrimRight(before, " \t")):]
}

func (r pythonReader) statement(first, end int) pythonStatement {
	s := pythonStatement{first: first, head: first}
	for s.head < end && r.At(s.head).Is("@") {
		s.head = r.LineEnd(s.head)
	}
	s.block = r.LineEnd(s.head)
	s.end = s.block
	for s.end < end && len(r.indent(s.end)) > len(r.indent(first)) {
		s.end = r.LineEnd(s.end)
	}
	return s
}

// suite reads the statements of a module, a class or a branch. Those of a
// branch are not direct: nothing is put beside them.
func (r pythonReader) suite(from, to int, scope string, direct bool) bool {
	for from < to {
		s := r.statement(from, to)
		if !r.read(s, scope, direct) {
			return false
		}
		// Nothing may come before a docstring or an import from the future.
		_, started := r.starts[scope]
		if direct && (!started || r.At(from+1).Is("__future__")) {
			r.starts[scope] = r.At(s.end - 1).End()
		}
		from = s.end
	}
	return true
}

func (r pythonReader) read(s pythonStatement, scope string, direct bool) bool {
	d := &declaration{scope: scope, mentions: r.mentionsIn(s.first, s.end)}
	if direct {
		d.text, d.end = "\n"+r.indent(s.first)+r.Slice(s.first, s.end), r.At(s.end-1).End()
	}
	r.calls = append(r.calls, r.callsIn(s.first, s.head)...)
	keyword := s.head
	if r.At(keyword).Is("async") {
		keyword++
	}
	understood := true
	switch head := r.At(keyword); {
	case head.Is("import", "from"):
		r.imports(s, *d)
		return true
	case head.Kind == lex.String, head.Is("__all__", "__slots__"), head.Is("if") && r.At(keyword+1).Is("__name__"):
		return true
	case head.Is("def"):
		d.names = []string{r.At(keyword + 1).Text}
		understood = r.function(s, keyword+1, scope)
	case head.Is("class"):
		d.names = []string{r.At(keyword + 1).Text}
		r.calls = append(r.calls, r.callsIn(keyword+2, s.block)...)
		understood = r.suite(s.block, s.end, qualify(scope, d.names[0]), true)
	case s.block < s.end:
		r.calls = append(r.calls, r.callsIn(s.head, s.block)...)
		return r.suite(s.block, s.end, scope, false)
	default:
		r.assignment(s, d)
	}
	r.declarations = append(r.declarations, d)
	return understood
}

func (r pythonReader) assignment(s pythonStatement, d *declaration) {
	for i := s.head; r.At(i).Kind == lex.Word && r.At(i+1).Is("=", ":", ","); i += 2 {
		d.names = append(d.names, r.At(i).Text)
		if !r.At(i + 1).Is(",") {
			break
		}
	}
	if slices.Contains(d.mentions, "TypeVar") || slices.Contains(d.mentions, "getLogger") {
		return
	}
	for i := s.head; i < s.end; i++ {
		r.evaluate(d, i)
	}
}

// imports makes a declaration of each name that a statement imports.
func (r pythonReader) imports(s pythonStatement, whole declaration) {
	from, to := r.Find(s.head, s.end, "import")+1, r.Find(s.head, s.end, ";")
	prefix := "\n" + r.indent(s.first) + r.Slice(s.head, from) + " "
	if r.At(from).Is("(") {
		from, to = from+1, r.At(from).Pair
	}
	for from < to {
		end := r.Find(from, to, ",")
		d := whole
		d.imported, d.names, d.mentions = true, []string{r.At(from).Text}, r.mentionsIn(from, end)
		if r.At(end - 2).Is("as") {
			d.names = []string{r.At(end - 1).Text}
		}
		if d.text != "" {
			d.text = prefix + r.Join(from, end)
		} else if d.scope == "" {
			// It was under a condition, which may not hold here.
			d.text = "\ntry: " + strings.TrimSpace(prefix) + " " + r.Join(from, end) + "\nexcept ImportError: pass"
		}
		r.declarations = append(r.declarations, &d)
		from = end + 1
	}
}

// pythonZeros are the bodies of the special methods that may not return None.
var pythonZeros = map[string]string{
	"__bool__": "return False", "__len__": "return 0", "__hash__": "return 0", "__int__": "return 0", "__index__": "return 0",
	"__float__": "return 0.0", "__str__": `return ""`, "__repr__": `return ""`, "__format__": `return ""`, "__fspath__": `return ""`,
	"__bytes__": `return b""`, "__iter__": "return iter(())", "__dir__": "return []", "__next__": "raise StopIteration",
	"__anext__": "raise StopAsyncIteration", "__aiter__": "return self", "__enter__": "return self", "__aenter__": "return self",
	"__getattr__": "raise AttributeError",
}

// pythonHooks are called by Python itself as classes are made.
var pythonHooks = []string{"__new__", "__init_subclass__", "__class_getitem__", "__set_name__", "__prepare__", "__getattribute__"}

func (r pythonReader) function(s pythonStatement, named int, scope string) bool {
	name := r.At(named).Text
	parameters := r.Find(named, s.block, "(")
	colon := r.Find(parameters, s.block, ":")
	if colon+1 >= s.end {
		return false
	}
	decorators := r.mentionsIn(s.first, s.head)
	if slices.Contains(decorators, "overload") {
		return true
	}
	r.calls = append(r.calls, r.callsIn(parameters, colon)...)
	first := colon + 1
	if r.At(first).Kind == lex.String && r.LineEnd(first) == first+1 {
		first++
	}
	f := &function{
		name: qualify(scope, name), alias: name, header: r.Join(s.first, colon),
		body:     span{r.At(colon).End(), r.At(s.end - 1).End()},
		mentions: r.mentionsIn(first, s.end),
		atLoad:   slices.Contains(pythonHooks, name),
	}
	if name == "__init__" || name == "__post_init__" {
		f.alias = scope[strings.LastIndex(scope, ".")+1:]
	}
	f.given = r.parameters(parameters)
	traits := []string{"indented by " + r.indent(s.first), r.Join(s.head, named)}
	f.needs = append(intersect(f.given, f.mentions), traits...)
	f.given = append(f.given, traits...)

	zero := cmp.Or(pythonZeros[name], "return None")
	if slices.Contains(decorators, "contextmanager") || slices.Contains(decorators, "asynccontextmanager") {
		zero = "yield"
	} else if r.yields(first, s.end) {
		zero = "return; yield"
	}
	if !slices.Contains([]string{"", "pass", "...", "return", "return None"}, r.Join(first, s.end)) {
		f.empty = []edit{{r.spanOf(first, s.end), zero}}
	}
	r.addFunction(f, first, s.end)
	// Indentation is part of the code.
	for i := first; i < s.end; i = r.LineEnd(i) {
		f.code += "\n" + strings.TrimPrefix(r.indent(i), r.indent(first))
	}
	return true
}

func (r pythonReader) parameters(open int) []string {
	var names []string
	for i, end := open+1, r.At(open).Pair; i < end; i = r.Find(i, end, ",") + 1 {
		if r.At(i).Is("*", "**") {
			i++
		}
		if r.At(i).Kind == lex.Word {
			names = append(names, r.At(i).Text)
		}
	}
	return names
}

// yields reports whether a body is a generator's, whatever the functions in it are.
func (r pythonReader) yields(from, to int) bool {
	for i := from; i < to; i++ {
		if r.At(i).Is("yield") {
			return true
		}
		if r.At(i).StartsLine && (r.At(i).Is("def") || r.At(i+1).Is("def")) {
			i = r.statement(i, to).end - 1
		}
	}
	return false
}
