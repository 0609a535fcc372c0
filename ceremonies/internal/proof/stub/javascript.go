package stub

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/lex"
)

// jsReader reads JavaScript and TypeScript, as far as it takes to find the outermost functions.
type jsReader struct {
	*outline
	depth int
	// lost is set when the code is not what it expects.
	lost bool
}

// jsMaxDepth bounds the blocks, objects and wrappers within each other.
const jsMaxDepth = 100

func readJavaScript(o *outline) bool {
	r := &jsReader{outline: o}
	r.starts[""] = o.At(0).Start
	if o.At(0).Kind == lex.Markup {
		r.starts[""] = o.At(0).End()
	}
	r.statements(0, len(o.Tokens), "", true)
	if o.Typed {
		r.turnOffTypeChecks()
	}
	return !r.lost
}

// turnOffTypeChecks puts the comment at the start of each script, where alone it counts.
func (r *jsReader) turnOffTypeChecks() {
	const comment = "\n// @ts-nocheck\n"
	if r.At(0).Kind != lex.Markup {
		r.onChange = []edit{insert(r.At(0).Start, comment)}
		return
	}
	for _, token := range r.Tokens[:len(r.Tokens)-1] {
		if token.Kind == lex.Markup && token.StartsLine && strings.Contains(token.Text, "<script") {
			r.onChange = append(r.onChange, insert(token.End(), comment))
		}
	}
}

// nested runs a step that may call itself.
func (r *jsReader) nested(step func()) {
	r.depth++
	r.lost = r.lost || r.depth > jsMaxDepth
	if !r.lost {
		step()
	}
	r.depth--
}

// breaks reports whether a line break before a token ends a statement.
func (r *jsReader) breaks(i int) bool {
	before, token := r.At(i-1), r.At(i)
	switch {
	case !token.StartsLine:
		return false
	case before.Kind == lex.Punct && !before.Is(")", "]", "}", "++", "--", "!", ">", ">>", ">>>"):
		return false
	case before.Is("new", "typeof", "await", "in", "instanceof", "extends", "implements", "as", "satisfies", "keyof", "const", "let", "var", "export", "else"):
		return r.At(i-2).Is(".", "?.")
	case before.Is(">") && r.At(i-2).End() < before.Start && !r.At(i-1).StartsLine:
		return false // a comparison
	case token.Kind == lex.Punct:
		return token.Is("@", "++", "--", "!", "~")
	default:
		return !token.Is("in", "instanceof", "extends", "implements")
	}
}

// statementEnd returns the index after a statement and its semicolon.
func (r *jsReader) statementEnd(from, to int) int {
	keyword := r.skipModifiers(from)
	switch head := r.At(keyword); {
	case head.Kind == lex.Markup && head.Parent < 0:
		return keyword + 1
	case head.Is("function"):
		if body := r.signatureEnd(r.Find(keyword, to, "(")); r.At(body).Is("{") {
			return r.Next(body)
		}
	case head.Is("class"), head.Is("interface", "enum", "namespace") && r.At(keyword+1).Kind == lex.Word:
		return r.Next(r.classBody(keyword, to))
	case head.Is("{") && keyword == from:
		return r.Next(from)
	case head.Is("if", "for", "while", "switch", "catch") && r.At(keyword+1).Is("("):
		return r.Next(keyword + 1)
	case head.Is("else", "try", "catch", "finally", "do"):
		return keyword + 1
	}
	for i := keyword; i < to; i = r.Next(i) {
		if r.At(i).Is(";") {
			return i + 1
		}
		if i > keyword && r.breaks(i) && !r.At(i).Is("from") {
			return i
		}
	}
	return to
}

// skipModifiers moves over the decorators and the words that come before a declaration's keyword.
func (r *jsReader) skipModifiers(i int) int {
	for {
		switch {
		case r.At(i).Is("@"):
			i = r.skipDecorator(i)
		case r.At(i).Is("export", "default"), r.At(i).Is("async", "abstract", "declare") && r.At(i+1).Is("function", "class"), r.At(i).Is("const") && r.At(i+1).Is("enum"):
			i++
		default:
			return i
		}
	}
}

func (r *jsReader) skipDecorator(i int) int {
	i += 2
	for r.At(i).Is(".") {
		i += 2
	}
	if r.At(i).Is("(") {
		return r.Next(i)
	}
	return i
}

// statements reads a module, a wrapper or a block. Those of a block are not
// direct: nothing is put beside them.
func (r *jsReader) statements(from, to int, scope string, direct bool) {
	for from < to && !r.lost {
		end := min(r.statementEnd(from, to), to)
		// The body of a branch or a loop is read as a statement of its own.
		controls := r.At(from).Is("if", "for", "while", "switch", "catch", "else", "try", "finally", "do")
		if controls && r.isMainCheck(from, end) {
			from = r.statementEnd(end, to)
			continue
		}
		d := &declaration{scope: scope, mentions: r.mentionsIn(from, end)}
		if direct && !r.At(from-1).Is("else") {
			d.text, d.end = "\n;"+r.Slice(from, end)+";\n", r.At(end-1).End()
		}
		r.statement(from, end, d)
		from = end
	}
}

// isMainCheck reports whether a condition asks if the file is run as a program.
func (r *jsReader) isMainCheck(from, to int) bool {
	condition := r.Join(from, to)
	return strings.Contains(condition, "require . main") || strings.Contains(condition, "import . meta")
}

func (r *jsReader) statement(from, to int, d *declaration) {
	keyword := r.skipModifiers(from)
	r.calls = append(r.calls, r.callsIn(from, keyword)...)
	head, next := r.At(keyword), r.At(keyword+1)
	switch {
	case head.Is("import") && !next.Is("(", "."):
		r.imports(keyword, to, *d)
		return
	case head.Kind == lex.String, head.Is("declare"), head.Is("*", "{", "type") && r.At(keyword-1).Is("export") && !r.At(keyword+2).Is("=", "<"):
		return
	case head.Is("type", "interface", "enum") && next.Kind == lex.Word:
		d.names = []string{next.Text}
	case head.Is("namespace") && next.Kind == lex.Word:
		d.names = []string{next.Text}
		r.wrapper(r.At(to-1).Pair, qualify(d.scope, next.Text))
	case head.Is("{") && keyword == from:
		r.nested(func() { r.statements(from+1, to-1, d.scope, false) })
	case head.Is("const", "let", "var"):
		r.variables(from, keyword, to, *d)
		return
	case head.Is("function", "class"):
		name := r.ownName(keyword)
		d.names = []string{name}
		r.expression(keyword, to, site{d, qualify(d.scope, name)})
	default:
		r.assignment(keyword, to, d)
	}
	r.declarations = append(r.declarations, d)
}

// ownName returns the name after "function" or "class".
func (r *jsReader) ownName(keyword int) string {
	if r.At(keyword + 1).Is("*") {
		keyword++
	}
	if name := r.At(keyword + 1); name.Kind == lex.Word && !name.Is("extends") {
		return name.Text
	}
	return "default"
}

// wrapper reads a block whose functions count as outermost.
func (r *jsReader) wrapper(open int, scope string) {
	if _, started := r.starts[scope]; !started {
		r.starts[scope] = r.At(open).End()
	}
	r.nested(func() { r.statements(open+1, r.At(open).Pair, scope, true) })
}

// assignment reads any other statement. Its functions are named after what it assigns to, or calls.
func (r *jsReader) assignment(from, to int, d *declaration) {
	end := from
	for r.At(end).Kind == lex.Word && r.At(end+1).Is(".") {
		end += 2
	}
	name := ""
	switch {
	case r.At(from - 1).Is("default"):
		name = "default"
	case r.At(end).Kind == lex.Word && r.At(end+1).Is("=", "("):
		name = strings.ReplaceAll(r.Join(from, end+1), " ", "")
		name = strings.Replace(strings.TrimPrefix(name, "module."), ".prototype", "", 1)
	}
	if r.At(end + 1).Is("=") {
		d.names = []string{r.At(end).Text}
		d.owner = qualify(d.scope, strings.TrimSuffix(strings.TrimSuffix(name, d.names[0]), "."))
	} else if r.At(end+2).Kind == lex.String {
		name += "(" + r.At(end+2).Text + ")"
	}
	r.expression(from, to, site{d, qualify(d.scope, name)})
}

// variables makes a declaration of each variable in a statement.
func (r *jsReader) variables(first, keyword, to int, whole declaration) {
	if r.At(to - 1).Is(";") {
		to--
	}
	prefix := "\n;" + r.Slice(first, keyword+1) + " "
	for from := keyword + 1; from < to; {
		value := r.skipAnnotation(r.Next(from))
		end := r.expressionEnd(value, to)
		d := whole
		d.names, d.mentions = r.bindings(from, r.Next(from)), r.mentionsIn(from, end)
		d.imported = r.At(value + 1).Is("require")
		if d.imported && r.At(from).Is("{") {
			r.eachName(from, d, prefix+"{ ", " } "+r.Slice(value, end))
		} else {
			d.setText(prefix + r.Slice(from, end))
			r.declarations = append(r.declarations, &d)
		}
		if !d.imported {
			r.expression(value, end, site{&d, qualify(d.scope, strings.Join(d.names, ","))})
		}
		from = end + 1
	}
}

// setText leaves a declaration in a block without one.
func (d *declaration) setText(text string) {
	if d.text != "" {
		d.text = text + ";\n"
	}
}

// imports makes a declaration of each name that a statement imports.
func (r *jsReader) imports(keyword, to int, whole declaration) {
	whole.imported = true
	from, source := keyword+1, r.Find(keyword, to, "from", "=")
	if r.At(from).Is("type") && from+1 < source {
		from++
	}
	prefix, suffix := "\n;"+r.Slice(keyword, from)+" ", " "+strings.TrimSuffix(r.Slice(source, to), ";")
	for from < source && source < to {
		end := r.Find(from, source, ",")
		if r.At(from).Is("{") {
			r.eachName(from, whole, prefix+"{ ", " }"+suffix)
		} else {
			d := whole
			d.names = []string{r.At(end - 1).Text}
			d.setText(prefix + r.Slice(from, end) + suffix)
			r.declarations = append(r.declarations, &d)
		}
		from = end + 1
	}
}

// eachName makes a declaration of each name between the braces of an import.
func (r *jsReader) eachName(open int, whole declaration, prefix, suffix string) {
	for from, to := open+1, r.At(open).Pair; from < to; {
		end := r.Find(from, to, ",")
		d := whole
		d.names, d.mentions = []string{r.At(end - 1).Text}, r.mentionsIn(from, end)
		d.setText(prefix + r.Slice(from, end) + suffix)
		r.declarations = append(r.declarations, &d)
		from = end + 1
	}
}

// bindings returns the names that a pattern binds.
func (r *jsReader) bindings(from, to int) []string {
	var names []string
	for i := from; i < to; i++ {
		switch token := r.At(i); {
		case token.Is("="):
			i = r.expressionEnd(i, to)
		case token.Kind == lex.Word && (i == from || !r.At(i+1).Is(":")):
			names = append(names, token.Text)
		}
	}
	return slices.Clip(names)
}
