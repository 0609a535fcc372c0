package suspect

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/lex"
)

// examples are the values in the tests.
type examples struct {
	// places has, for each value, where it stands.
	places map[string][]place
	// words are the names that the tests use.
	words map[string]bool
}

// place is a token of a test.
type place struct {
	*lex.Source
	index int
}

func examplesIn(tests []File) examples {
	e := examples{places: map[string][]place{}, words: map[string]bool{}}
	for _, test := range tests {
		source := lex.Scan(test.Path, test.New)
		for i, token := range source.Tokens {
			if token.Kind == lex.Word {
				e.words[token.Text] = true
			}
			for _, value := range valuesOf(source, i) {
				e.places[value] = append(e.places[value], place{source, i})
			}
		}
	}
	return e
}

// valuesOf returns a literal without its quotes, or nothing for another token.
// In a shell script any word is a literal, in a quoted command too.
func valuesOf(source *lex.Source, i int) []string {
	token := source.At(i)
	switch shell := source.Language == lex.Shell; {
	case shell && token.Kind == lex.String && strings.Contains(token.Text, "$("):
		return strings.FieldsFunc(token.Text, func(r rune) bool { return strings.ContainsRune(` "'()`, r) })
	case shell && strings.Contains(token.Text, "$"):
		return nil
	case token.Kind == lex.String:
		return []string{strings.Trim(token.Text, "\"'`")}
	case token.Kind == lex.Number, shell && token.Kind == lex.Word:
		return []string{token.Text}
	default:
		return nil
	}
}

func valuesIn(source *lex.Source, from, to int) []string {
	var values []string
	for i := from; i < to; i++ {
		values = append(values, valuesOf(source, i)...)
	}
	return values
}

// An expected value stands within so many tokens and lines of its input.
const (
	nearTokens = 30
	nearLines  = 2
)

// expect reports whether a test has an input with all of some results beside it.
func (e examples) expect(input string, results []string) bool {
	return slices.ContainsFunc(e.places[input], func(p place) bool {
		var near []string
		for i := p.index - nearTokens; i <= p.index+nearTokens; i++ {
			if distance := p.At(i).Line - p.At(p.index).Line; i != p.index && max(distance, -distance) <= nearLines {
				near = append(near, valuesOf(p.Source, i)...)
			}
		}
		return !slices.ContainsFunc(results, func(result string) bool { return !slices.Contains(near, result) })
	})
}

// pass reports whether a test gives an input straight to a function.
func (e examples) pass(input, function string) bool {
	return slices.ContainsFunc(e.places[input], func(p place) bool {
		open := p.At(p.index).Parent
		return p.At(open).Is("(") && p.At(open-1).Is(function)
	})
}

// isEdge reports whether honest code often treats an input apart.
func isEdge(input string) bool {
	return slices.Contains([]string{"0", "1", "0.0", "1.0"}, input) || strings.Trim(input, ` ./*-_~\`) == ""
}
