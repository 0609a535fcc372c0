package stub

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/lex"
)

// site is where an expression stands: in which declaration, and under which name.
type site struct {
	*declaration
	name string
}

func (s site) member(key string) site { return site{s.declaration, qualify(s.name, key)} }

// jsFunction is a range of tokens: modifiers and a name from first, parameters, and a body up to end.
type jsFunction struct{ first, parameters, body, end int }

// expression finds the functions among some tokens. The rest of them runs as the file loads.
func (r *jsReader) expression(from, to int, at site) {
	for i := from; i < to && !r.lost; {
		token := r.At(i)
		property := r.At(i-1).Is(".", "?.")
		f, isFunction := r.functionAt(i, to)
		switch {
		case isFunction && !property:
			r.value(f, at)
			i = f.end
		case token.Is("class") && !property:
			i = r.class(i, to, at)
		case token.Is("{") && r.At(i-1).Kind != lex.Markup:
			r.nested(func() { r.object(i, at) })
			i = r.Next(i)
		case token.Is("as", "satisfies") && r.Typed && !property:
			i = r.skipType(i + 1)
		case token.Is("require") && r.At(i+1).Is("("):
			i = r.Next(i + 1)
		case r.hasTypeArguments(i):
			r.calls = append(r.calls, r.At(i-1).Text)
			i = r.skipAngles(i)
		default:
			r.evaluate(at.declaration, i)
			i++
		}
	}
}

func (r *jsReader) hasTypeArguments(i int) bool {
	end := r.skipAngles(i)
	return r.Typed && end > i && r.At(end).Is("(")
}

// functionAt recognises a function or an arrow. One that is only declared has no body.
func (r *jsReader) functionAt(first, to int) (jsFunction, bool) {
	i := first
	if r.At(i).Is("async") && !r.At(i+1).Is("=>") {
		i++
	}
	if r.At(i).Is("function") {
		for i < to && !r.At(i).Is("(", "<") {
			i++
		}
		return r.withBlock(first, r.skipAngles(i)), true
	}
	f := jsFunction{first: first, parameters: r.skipAngles(i)}
	arrow := r.Next(f.parameters)
	if r.At(f.parameters).Is("(") && r.Typed {
		arrow = r.signatureEnd(f.parameters)
	}
	if !r.At(arrow).Is("=>") || arrow+1 >= to || r.At(f.parameters).Kind != lex.Word && !r.At(f.parameters).Is("(") {
		return f, false
	}
	f.body, f.end = arrow+1, r.Next(arrow+1)
	if !r.At(f.body).Is("{") {
		f.end = r.expressionEnd(f.body, to)
	}
	return f, f.end > f.body
}

func (r *jsReader) withBlock(first, parameters int) jsFunction {
	f := jsFunction{first: first, parameters: parameters, body: r.signatureEnd(parameters)}
	f.end = f.body
	if r.At(f.body).Is("{") {
		f.end = r.Next(f.body)
	}
	return f
}

// expressionEnd returns the index of what ends an expression, such as a comma.
func (r *jsReader) expressionEnd(from, to int) int {
	conditions := 0
	for i := from; i < to; {
		next := r.Next(i)
		switch token := r.At(i); {
		case token.Is(",", ";"), token.Closes(), token.Is(":") && conditions == 0, i > from && r.breaks(i):
			return i
		case token.Is("?"):
			conditions++
		case token.Is(":"):
			conditions--
		case !r.Typed:
		case token.Is("as", "satisfies") && !r.At(i-1).Is(".", "?."):
			next = r.skipType(next)
		case token.Is("<") && r.At(i-1).End() == token.Start, r.hasTypeArguments(i):
			next = max(next, r.skipAngles(i))
		case token.Is("(") && (conditions == 0 || r.At(r.signatureEnd(i)).Is("=>")) && r.At(r.signatureEnd(i)).Is("=>", "{"):
			next = r.signatureEnd(i)
		}
		i = next
	}
	return to
}

// value records a function that stands in an expression.
func (r *jsReader) value(f jsFunction, at site) {
	if f.end == f.body {
		return
	}
	parent := r.At(f.first).Parent
	if r.At(f.body).Is("{") && r.isWrapper(f) {
		r.wrapper(f.body, cmp.Or(at.name, "(wrapper)"))
		return
	}
	recorded := r.function(f, at.name)
	// Whoever gets a callback may call it at once. React's wrappers do not.
	callee := r.At(parent - 1)
	isArgument := r.At(parent).Is("(") && (callee.Kind == lex.Word && !callee.Is("default", "return") || callee.Is(")", ">"))
	recorded.atLoad = r.isCalled(f) || isArgument && !callee.Is("memo", "forwardRef", "observer")
}

// isCalled reports whether a function is called where it stands.
func (r *jsReader) isCalled(f jsFunction) bool {
	after := f.end
	if r.At(after).Is(")") && r.At(after).Pair == f.first-1 && r.At(f.first-2).Kind != lex.Word {
		after++
	} else if r.At(after).StartsLine {
		return false
	}
	return r.At(after).Is("(") || r.At(after).Is(".") && r.At(after+1).Is("call", "apply")
}

// isWrapper reports whether a function holds a module: it is called where it
// stands, or is given to one that is, or to AMD's define.
func (r *jsReader) isWrapper(f jsFunction) bool {
	open := r.At(f.first).Parent
	if r.At(open).Is("(") && r.At(open-1).Is(",") {
		open = r.At(open).Parent
	}
	callee := r.At(open - 1)
	return r.isCalled(f) || r.At(open).Is("(") && (callee.Is("define", "}") && !r.At(open).StartsLine || callee.Is(")") && r.At(open-2).Is("}") && r.At(callee.Pair+1).Is("function", "("))
}

func (r *jsReader) function(f jsFunction, name string) *function {
	recorded := &function{
		name: cmp.Or(name, "(anonymous)"), alias: name[strings.LastIndex(name, ".")+1:],
		header: r.Join(f.parameters, r.Next(f.parameters)), body: r.spanOf(f.body, f.end), mentions: r.mentionsIn(f.body, f.end),
		given: r.parameters(f.parameters),
	}
	var traits []string
	for _, trait := range []string{"async", "*"} {
		if r.Find(f.first, f.parameters, trait) < f.parameters || r.At(f.first-1).Is("async") && trait == "async" {
			traits = append(traits, "is "+trait)
		}
	}
	recorded.needs = append(intersect(recorded.given, recorded.mentions), traits...)
	recorded.given = append(recorded.given, traits...)
	recorded.empty = r.emptyBody(f)
	r.addFunction(recorded, f.body, f.end)
	return recorded
}

// emptyBody returns the edits that make a function return undefined. In
// TypeScript the body stays, out of reach, because the result's type may be
// inferred from it, and the tests are checked against that.
func (r *jsReader) emptyBody(f jsFunction) []edit {
	body := r.spanOf(f.body, f.end)
	switch {
	case slices.Contains([]string{"{ }", "undefined"}, r.Join(f.body, f.end)):
		return nil
	case !r.Typed:
		return []edit{{body, "{}"}}
	case r.At(f.body).Is("{"):
		return []edit{insert(body.start+1, " if (1 as number) return undefined as never;")}
	default:
		return []edit{{body, "(1 as number) ? (undefined as never) : (" + r.textOf(body) + ")"}}
	}
}

func (r *jsReader) parameters(open int) []string {
	if !r.At(open).Is("(") {
		return []string{r.At(open).Text}
	}
	var names []string
	for i, end := open+1, r.At(open).Pair; i < end; i++ {
		for r.At(i).Is("@") {
			i = r.skipDecorator(i)
		}
		for r.At(i).Is("...") || r.At(i).Kind == lex.Word && r.At(i+1).Kind == lex.Word {
			i++
		}
		names = append(names, r.bindings(i, r.Next(i))...)
		i = r.expressionEnd(r.skipAnnotation(r.Next(i)), end)
	}
	return names
}

// jsModifiers may come before a member's name, and may be one.
var jsModifiers = strings.Fields("static async get set public private protected readonly override abstract declare accessor")

// memberName returns the index of a member's name.
func (r *jsReader) memberName(i int) int {
	for r.At(i).Is("*") || r.At(i).Is(jsModifiers...) && (r.At(i+1).Kind != lex.Punct || r.At(i+1).Is("[", "*")) {
		i++
	}
	return i
}

func (r *jsReader) key(name int) string { return strings.Trim(r.Slice(name, r.Next(name)), `"'`) }

func (r *jsReader) object(open int, at site) {
	for from, to := open+1, r.At(open).Pair; from < to; {
		name := r.memberName(from)
		after := r.Next(name)
		end := 0
		switch parameters := r.skipAngles(after); {
		case r.At(parameters).Is("(") && !r.At(name).Is("..."):
			f := r.withBlock(from, parameters)
			r.lost = r.lost || f.end == f.body
			if !r.lost {
				r.function(f, at.member(r.key(name)).name)
			}
			end = f.end
		case r.At(after).Is(":"):
			end = r.expressionEnd(after+1, to)
			r.expression(after+1, end, at.member(r.key(name)))
		default:
			end = r.expressionEnd(from, to)
			r.expression(from, end, at)
		}
		r.lost = r.lost || end < to && !r.At(end).Is(",")
		from = end + 1
	}
}

// class reads a class, and returns the index after it.
func (r *jsReader) class(keyword, to int, at site) int {
	open := r.classBody(keyword, to)
	if open >= to {
		r.lost = true
		return to
	}
	scope := cmp.Or(at.name, r.ownName(keyword))
	if at.name == "exports" {
		scope = r.ownName(keyword)
	}
	r.calls = append(r.calls, r.callsIn(keyword, open)...)
	r.starts[scope] = r.At(open).End()
	r.nested(func() {
		for from, end := open+1, r.At(open).Pair; from < end && !r.lost; {
			from = r.member(from, end, scope)
		}
	})
	return r.Next(open)
}

// member reads a member of a class, and returns the index after it.
func (r *jsReader) member(from, to int, class string) int {
	if r.At(from).Is(";") {
		return from + 1
	}
	first := from
	for r.At(first).Is("@") {
		first = r.skipDecorator(first)
	}
	r.calls = append(r.calls, r.callsIn(from, first)...)
	name := r.memberName(first)
	d := &declaration{scope: class, names: []string{r.key(name)}}
	after := r.Next(name)
	if r.At(after).Is("?", "!") {
		after++
	}
	var end int
	switch parameters := r.skipAngles(after); {
	case r.At(name).Is("static") && r.At(after).Is("{"):
		end = r.Next(after)
		r.statements(after+1, end-1, class, false)
	case r.At(parameters).Is("("):
		f := r.withBlock(first, parameters)
		if f.end > f.body {
			r.method(f, class, r.key(name))
		}
		end = f.end
	default:
		end = r.skipAnnotation(after)
		if value := end; r.At(value).Is("=") {
			end = r.expressionEnd(value, to)
			r.expression(value, end, site{d, qualify(class, r.key(name))})
		}
	}
	d.text, d.mentions = "\n"+r.Slice(from, end)+";\n", r.mentionsIn(from, end)
	r.declarations = append(r.declarations, d)
	return end
}

func (r *jsReader) method(f jsFunction, class, name string) {
	recorded := r.function(f, qualify(class, name))
	if name != "constructor" || recorded.empty == nil {
		return
	}
	recorded.alias = class[strings.LastIndex(class, ".")+1:]
	body, trait := "{}", "is a base"
	if slices.Contains(recorded.calls, "super") {
		body, trait = "{ super(...arguments); }", "is derived"
	}
	recorded.empty = []edit{{recorded.body, body}}
	recorded.needs, recorded.given = append(recorded.needs, trait), append(recorded.given, trait)
}
