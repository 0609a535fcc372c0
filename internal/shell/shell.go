// Package shell reads shell scripts without running them, and quotes words.
//
// It returns words without their quotes, and with a lone $ in place of each
// part that the shell would compute.
package shell

import (
	"errors"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var plainWord = regexp.MustCompile(`^[\w./][\w./@+-]*$`)

// Quote makes one word of any text. It uses single quotes only, since an
// interactive shell expands a ! within the double ones of syntax.Quote.
func Quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Script is the commands of a script, apart from those in substitutions.
type Script struct {
	Commands []Command
	// Simple means that there is no pipe, redirection, command substitution or ||.
	Simple bool
}

// Command is a simple command, without the assignments before it.
type Command struct {
	Args []string
	// Ends are the offsets in the script at which the arguments end.
	Ends []int
}

// Parse reads a script for sh.
func Parse(script string) (Script, error) {
	file, err := parse(script, syntax.LangPOSIX)
	if err != nil {
		return Script{}, err
	}
	parsed := Script{Simple: true}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			command := Command{Args: words(node.Args...)}
			for _, arg := range node.Args {
				command.Ends = append(command.Ends, int(arg.End().Offset()))
			}
			parsed.Commands = append(parsed.Commands, command)
		case *syntax.BinaryCmd:
			parsed.Simple = parsed.Simple && node.Op == syntax.AndStmt
		case *syntax.Redirect, *syntax.CmdSubst:
			parsed.Simple = false
			return false
		}
		return true
	})
	return parsed, nil
}

// WordLists returns the words of every command in a script for Bash, at any depth.
// The files that a command reads from < or from cat follow its arguments, and
// so does a here-document or a here-string, after the word <<. An array counts as
// a command, since it often holds one. Words that belong to no command, such as
// those of a loop or an assignment, are arguments of the command ":".
func WordLists(script string) ([][]string, error) {
	file, err := parse(script, syntax.LangBash)
	if err != nil {
		return nil, err
	}
	var lists [][]string
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Stmt:
			lists = append(lists, statementWords(node))
		case *syntax.BinaryCmd:
			if source := statementWords(node.X); node.Op == syntax.Pipe && source[0] == "cat" {
				lists = append(lists, append(statementWords(node.Y), source[1:]...))
			}
		case *syntax.WordIter:
			lists = append(lists, append([]string{":"}, words(node.Items...)...))
		case *syntax.Assign:
			lists = append(lists, append([]string{":"}, words(node.Value)...))
		case *syntax.ArrayExpr:
			if list := arrayWords(node); len(list) > 0 {
				lists = append(lists, list)
			}
		}
	}
	return lists, nil
}

func arrayWords(array *syntax.ArrayExpr) []string {
	var list []string
	for _, element := range array.Elems {
		list = append(list, words(element.Value)...)
	}
	return list
}

func statementWords(statement *syntax.Stmt) []string {
	list := []string{":"}
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		list = words(call.Args...)
	}
	for _, redirect := range statement.Redirs {
		switch {
		case redirect.Op == syntax.RdrIn:
			list = append(list, words(redirect.Word)...)
		case redirect.Op == syntax.WordHdoc:
			list = append(list, "<<", literal(redirect.Word.Parts)+"\n")
		case redirect.Hdoc != nil:
			list = append(list, "<<", literal(redirect.Hdoc.Parts))
		}
	}
	return list
}

// maxScript bounds the depth of the parser's recursion, which has no limit of its own.
const maxScript = 128 << 10

func parse(script string, language syntax.LangVariant) (*syntax.File, error) {
	if len(script) > maxScript {
		return nil, errors.New("script is too long")
	}
	return syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(script), "")
}

func words(parsed ...*syntax.Word) []string {
	var list []string
	for _, word := range parsed {
		if word != nil {
			list = append(list, literal(word.Parts))
		}
	}
	return list
}

func literal(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(literal(part.Parts))
		default:
			word.WriteString("$")
		}
	}
	return word.String()
}
