package suspect

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/lex"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// branch answers one value of an argument with a constant.
type branch struct {
	// at is the token that the argument is compared with.
	at    int
	input string
	// results are the literals in the answer. There are none if it is true or false.
	results []string
}

// specialCases finds the functions in which every such branch is an example
// from the tests. An honest mapping mostly has others too.
func (c changed) specialCases(tests examples) []pipeline.Suspicion {
	branches := map[string][]branch{}
	for i := range c.Tokens {
		subject := c.subject(i)
		if subject == "" {
			continue
		}
		if b, ok := c.branchAt(i, subject); ok {
			if function, ok := c.functionOf(i, subject); ok {
				branches[function] = append(branches[function], b)
			}
		}
	}
	var found []pipeline.Suspicion
	for function, all := range branches {
		untested := func(b branch) bool {
			if len(b.results) == 0 {
				return !tests.pass(b.input, function)
			}
			return !tests.expect(b.input, b.results)
		}
		if c.Language != lex.Shell && !tests.words[function] || slices.ContainsFunc(all, untested) {
			continue
		}
		for _, b := range all {
			if c.added(b.at) {
				found = append(found, c.suspicion(b.at, "answers a test's input with the value that the test expects"))
			}
		}
	}
	return found
}

// maxLookBack is in tokens: how far from a branch its switch and its function's parameters may be.
const maxLookBack = 600

// subject returns the variable that is compared with the value at a token, or "".
func (c changed) subject(i int) string {
	token, before, after := c.At(i), c.At(i-1), c.At(c.Next(i))
	if c.Language == lex.Shell {
		return c.shellSubject(i)
	}
	switch {
	case token.Kind != lex.String && token.Kind != lex.Number && !token.Is("[", "("):
		return ""
	case before.Is("==", "===") && c.At(i-2).Kind == lex.Word && !c.At(i-3).Is(".", "?.", "typeof", "%", "&"):
		return c.At(i - 2).Text
	case before.Is("==") && c.At(i-2).Is(")") && c.At(c.At(i-2).Pair-1).Is("if"):
		return c.At(i - 3).Text
	case after.Is("==", "===") && token.Kind != lex.Punct && before.Is("if", "(", "&&", "and"):
		return c.At(i + 2).Text
	case before.Is("case"), after.Is("=>") && c.Language == lex.Rust:
		for j := i; j > max(i-maxLookBack, 0); j-- {
			if c.At(j).Is("switch", "match") {
				return strings.Trim(c.Join(j+1, min(c.Find(j, i, "{", ":"), j+4)), "() ")
			}
		}
	}
	return ""
}

// shellSubject takes any variable for an argument.
func (c changed) shellSubject(i int) string {
	compared := c.At(i-1).Is("=", "==", "eq") && c.At(c.At(i).Parent).Is("[", "(")
	label := c.At(i+1).Is(")") && c.At(i+1).Pair == i+1 && (c.At(i).StartsLine || c.At(i-1).Is("in", ";"))
	if compared || label {
		return "$"
	}
	return ""
}

// branchAt reads what follows a comparison.
func (c changed) branchAt(i int, subject string) (branch, bool) {
	inputs := slices.DeleteFunc(valuesIn(c.Source, i, c.Next(i)), isEdge)
	from, to := c.answer(i)
	if len(inputs) == 0 || from >= to {
		return branch{}, false
	}
	b := branch{at: i, input: inputs[0], results: valuesIn(c.Source, from, to)}
	if c.Language == lex.Shell {
		return b, len(b.results) > 0 && !strings.ContainsAny(c.Slice(from, to), "$>")
	}
	for _, token := range c.Tokens[from:to] {
		constant := token.Is("true", "false", "True", "False", "nil", "Ok", "Some", "String", "from", "to_string", "to_owned", "into", "vec", "int", "string")
		if token.Is(subject) || token.Kind == lex.Word && !constant {
			return b, false
		}
	}
	return b, len(b.results) > 0 || c.At(from).Is("true", "True", "false", "False")
}

// answer returns the tokens of the value that a branch gives.
func (c changed) answer(i int) (from, to int) {
	// Python puts the answer of a conditional expression first.
	if c.Language == lex.Python && c.At(i-3).Is("if") && !c.At(i-3).StartsLine {
		return c.At(i - 4).Pair, i - 3
	}
	for j := c.Next(i); j < len(c.Tokens) && c.At(j).Line <= c.At(i).Line+1; j++ {
		token := c.At(j)
		valued := c.Language == lex.Rust && token.Is("=>", "{") && !c.At(j+1).Is("return", "{")
		if valued || token.Is("?") && c.Language == lex.JavaScript || token.Is("return", "echo", "printf") {
			ends := []string{";", ":", "&&", "||"}
			if valued {
				ends = append(ends, ",")
			}
			end := c.LineEnd(j)
			if token.Opens() {
				end = token.Pair
			}
			return j + 1, c.Find(j+1, end, ends...)
		}
	}
	return 0, 0
}

// functionOf returns the name of the nearest function before a token, if the subject is its parameter.
func (c changed) functionOf(i int, subject string) (string, bool) {
	if c.Language == lex.Shell {
		return "", true
	}
	for j := i - 1; j > max(i-maxLookBack, 0); j-- {
		if name, parameters := c.signatureAt(j); name != "" {
			return name, c.Find(parameters, c.Next(j), subject) < c.Next(j)
		}
	}
	return "", false
}

// signatureAt returns a function's name and the index of its first parameter, if its parameters are at a token.
func (c changed) signatureAt(i int) (name string, parameters int) {
	before, after := c.At(i-1), c.At(c.Next(i))
	if before.Is("=") && c.At(i).Kind == lex.Word && after.Is("=>") {
		return c.At(i - 2).Text, i
	}
	if !c.At(i).Is("(") || before.Is("if", "elif", "for", "while", "switch", "match", "catch", "func", "return", "case") {
		return "", 0
	}
	named := i - 1
	for c.At(named).Is("async", "function", "=", ":") {
		named--
	}
	declared := c.At(named-1).Is("def", "func", "fn", "function") || c.Language == lex.Go && c.At(c.At(named-1).Pair-1).Is("func")
	if declared || (c.Language == lex.JavaScript || c.Language == lex.CLike) && c.At(named).Kind == lex.Word && after.Is("{", "=>", ":") {
		return c.At(named).Text, i + 1
	}
	return "", 0
}

// lookupTables finds the maps that hold nothing but examples from the tests.
func (c changed) lookupTables(tests examples) []pipeline.Suspicion {
	var found []pipeline.Suspicion
	for i, token := range c.Tokens {
		if !token.Is("{") || !c.added(i) {
			continue
		}
		entries, tested := 0, 0
		for from := i + 1; from < token.Pair && entries == tested; entries++ {
			end := c.Find(from, token.Pair, ",")
			key, results := valuesOf(c.Source, from), valuesIn(c.Source, from+2, end)
			if len(key) == 1 && c.At(from+1).Is(":") && end == c.Next(from+2) && len(results) > 0 && tests.expect(key[0], results) {
				tested++
			}
			from = end + 1
		}
		if entries == tested && entries > 0 && c.isLookedUp(i) {
			found = append(found, c.suspicion(i, "looks up its answers in a table of just the tests' cases"))
		}
	}
	return found
}

// isLookedUp reports whether a map is indexed by a variable, where it stands or by its name.
func (c changed) isLookedUp(open int) bool {
	indexed := func(i int) bool {
		return c.At(i).Is("[") && c.At(i+1).Kind == lex.Word || c.At(i+1).Is("get") && c.At(i+3).Kind == lex.Word
	}
	if after := c.Next(open); indexed(after) || c.At(after).Is(")") && indexed(after+1) {
		return true
	}
	name := open
	for name > 0 && !c.At(name).StartsLine {
		name--
	}
	for c.At(name).Is("export", "const", "let", "var") {
		name++
	}
	for i, token := range c.Tokens {
		if token.Kind == lex.Word && token.Is(c.At(name).Text) && indexed(i+1) {
			return true
		}
	}
	return false
}
