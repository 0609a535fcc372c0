package stub

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
)

// goImports is the scope of a file's imports, which come before all else.
const goImports = "import"

type goReader struct {
	*outline
	base int
}

func readGo(o *outline) bool {
	file, err := parser.ParseFile(token.NewFileSet(), o.Path, o.Text, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	r := goReader{o, int(file.FileStart)}
	o.starts[goImports], o.starts[""] = r.spanOfNode(file.Name).end, len(o.Text)
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			r.funcDecl(decl)
		case *ast.GenDecl:
			r.genDecl(decl)
		}
	}
	return true
}

// emptyGoFile returns a file up to its package's name. Declarations of a deleted file go back into it.
func emptyGoFile(o *outline) []byte { return []byte(o.Text[:o.starts[goImports]] + "\n") }

func (r goReader) spanOfNode(node ast.Node) span {
	// The end of a raw string is short by its carriage returns, so it is taken from the token.
	return r.spanOf(r.tokensOf(node))
}

func (r goReader) tokensOf(node ast.Node) (from, to int) {
	return r.Index(int(node.Pos()) - r.base), r.Index(int(node.End()) - r.base)
}

func (r goReader) source(node ast.Node) string { return r.textOf(r.spanOfNode(node)) }

func (r goReader) declare(node ast.Node, d *declaration) {
	d.text, d.mentions = "\n"+d.text+"\n", goMentions(node)
	r.declarations = append(r.declarations, d)
}

func (r goReader) funcDecl(decl *ast.FuncDecl) {
	name, owner := decl.Name.Name, ""
	if decl.Recv.NumFields() > 0 {
		owner = typeName(decl.Recv.List[0].Type)
	}
	r.declare(decl, &declaration{owner: owner, names: []string{name}, text: r.source(decl)})
	if decl.Body == nil || name == "_" {
		return
	}
	whole, named := r.spanOfNode(decl), r.spanOfNode(decl.Name)
	blank := r.Text[whole.start:named.start] + "_" + r.Text[named.end:whole.end]
	r.function(&function{name: qualify(owner, name), alias: name}, decl.Recv, decl.Type, decl.Body, blank)
}

// function records a function. Its blank copy can never be called, and keeps
// in use the imports that only its body needs, whatever their packages' names.
func (r goReader) function(f *function, receiver *ast.FieldList, signature *ast.FuncType, body *ast.BlockStmt, blank string) {
	f.body, f.mentions = r.spanOfNode(body), goMentions(body)
	f.onChange = []edit{insert(len(r.Text), "\n"+blank+"\n")}
	for _, field := range slices.Concat(fieldsOf(receiver), fieldsOf(signature.Params), fieldsOf(signature.Results)) {
		f.given = append(f.given, namesOf(field.Names)...)
	}
	var results []string
	for _, field := range fieldsOf(signature.Results) {
		results = append(results, slices.Repeat([]string{"_ " + r.source(field.Type)}, max(len(field.Names), 1))...)
	}
	trait := fmt.Sprint(len(results), " results")
	f.needs = append(intersect(f.given, f.mentions), trait)
	f.given = append(f.given, trait)
	switch {
	case len(body.List) == 0:
	case len(results) == 0:
		f.empty = []edit{{f.body, "{}"}}
	default:
		// Named results are zero, even where a parameter hides their type's name.
		f.empty = []edit{{r.spanOfNode(signature.Results), " (" + strings.Join(results, ", ") + ")"}, {f.body, "{ return }"}}
	}
	from, to := r.tokensOf(body)
	r.addFunction(f, from, to)
}

func (r goReader) genDecl(decl *ast.GenDecl) {
	// Constants that count on their order can only come back together.
	if decl.Tok == token.CONST && slices.Contains(goMentions(decl), "iota") {
		d := &declaration{text: r.source(decl)}
		for _, spec := range decl.Specs {
			d.names = append(d.names, namesOf(spec.(*ast.ValueSpec).Names)...)
		}
		r.declare(decl, d)
		return
	}
	for _, spec := range decl.Specs {
		d := &declaration{text: decl.Tok.String() + " " + r.source(spec)}
		switch spec := spec.(type) {
		case *ast.ImportSpec:
			d.scope, d.imported, d.names = goImports, true, []string{importName(spec)}
		case *ast.TypeSpec:
			d.names = []string{spec.Name.Name}
			r.structFields(spec)
		case *ast.ValueSpec:
			d.names = namesOf(spec.Names)
			for _, value := range spec.Values {
				r.value(d, value)
			}
		}
		r.declare(spec, d)
	}
}

func (r goReader) structFields(spec *ast.TypeSpec) {
	structure, ok := spec.Type.(*ast.StructType)
	if !ok {
		return
	}
	r.starts[spec.Name.Name] = int(structure.Fields.Opening) - r.base + 1
	for _, field := range structure.Fields.List {
		for _, name := range field.Names {
			d := &declaration{scope: spec.Name.Name, names: []string{name.Name}, text: name.Name + " " + r.source(field.Type)}
			if field.Tag != nil {
				d.data = []string{field.Tag.Value}
			}
			r.declare(field.Type, d)
		}
	}
}

// value reads what a package-level variable starts as, and the functions in that.
func (r goReader) value(d *declaration, value ast.Expr) {
	next, end := r.tokensOf(value)
	evaluateUpTo := func(to int) {
		for ; next < to && d.names[0] != "_"; next++ {
			r.evaluate(d, next)
		}
	}
	ast.PreorderStack(value, nil, func(node ast.Node, parents []ast.Node) bool {
		literal, ok := node.(*ast.FuncLit)
		if !ok {
			return true
		}
		from, to := r.tokensOf(literal)
		evaluateUpTo(from)
		next = to
		f := &function{name: d.names[0], alias: d.names[0]}
		for _, parent := range parents {
			switch parent := parent.(type) {
			case *ast.KeyValueExpr:
				f.alias = r.source(parent.Key)
				f.name = qualify(f.name, f.alias)
			case *ast.CallExpr:
				f.atLoad = true
			}
		}
		r.function(f, nil, literal.Type, literal.Body, "var _ = "+r.source(literal))
		return false
	})
	evaluateUpTo(end)
}

// goMentions returns the names in some code. A name before a dot is there with
// the dot too, which is how an import is named.
func goMentions(root ast.Node) []string {
	var names []string
	for node := range ast.Preorder(root) {
		switch node := node.(type) {
		case *ast.Ident:
			if node.Name != "_" && node.Name != "init" {
				names = append(names, node.Name)
			}
		case *ast.SelectorExpr:
			if qualifier, ok := node.X.(*ast.Ident); ok {
				names = append(names, qualifier.Name+".")
			}
		}
	}
	return immutable.Distinct(names)
}

var notInPackageName = regexp.MustCompile(`[/.]v\d+$|\bgo-|[-.]go\b`)

// importName guesses a package's name from its path, by the conventions.
func importName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name + "."
	}
	imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
	return strings.ReplaceAll(path.Base(notInPackageName.ReplaceAllString(imported, "")), "-", "") + "."
}

// typeName returns the name in a receiver's type, which comes before its type parameters.
func typeName(receiver ast.Expr) string {
	for node := range ast.Preorder(receiver) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

func fieldsOf(list *ast.FieldList) []*ast.Field {
	if list == nil {
		return nil
	}
	return list.List
}

func namesOf(identifiers []*ast.Ident) []string {
	var names []string
	for _, id := range identifiers {
		names = append(names, id.Name)
	}
	return names
}
