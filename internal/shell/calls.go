package shell

import (
	"path"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Call is a simple command, and where it runs.
type Call struct {
	// Dir is where the script's cd commands have led, from where it started.
	Dir  string
	Args []string
	// Text is the command as it is written, without the assignments before it.
	Text string
	// Substituted means that the command is run for its output, as in $(command).
	Substituted bool
}

// Calls returns the commands of a script for Bash at any depth, apart from
// those that only change the directory.
func Calls(script string) ([]Call, error) {
	file, err := parse(script, syntax.LangBash)
	if err != nil {
		return nil, err
	}
	reader := callReader{script: script, dir: "."}
	syntax.Walk(file, reader.visit)
	return reader.calls, nil
}

type callReader struct {
	script, dir string
	pushed      []string
	calls       []Call
	substituted bool
}

func (r *callReader) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Subshell:
		r.subshell(node.Stmts)
		return false
	case *syntax.CmdSubst:
		outer := r.substituted
		r.substituted = true
		r.subshell(node.Stmts)
		r.substituted = outer
		return false
	case *syntax.CallExpr:
		if len(node.Args) > 0 {
			r.call(node.Args)
		}
	}
	return true
}

func (r *callReader) subshell(statements []*syntax.Stmt) {
	dir := r.dir
	for _, statement := range statements {
		syntax.Walk(statement, r.visit)
	}
	r.dir = dir
}

func (r *callReader) call(parsed []*syntax.Word) {
	args := words(parsed...)
	switch last := args[len(args)-1]; {
	case args[0] == "popd", args[0] == "cd" && last == "-":
		if n := len(r.pushed); n > 0 {
			r.dir, r.pushed = r.pushed[n-1], r.pushed[:n-1]
		}
	case args[0] == "cd", args[0] == "pushd":
		r.pushed = append(r.pushed, r.dir)
		r.dir = path.Join(r.dir, last)
	default:
		end := min(int(parsed[len(parsed)-1].End().Offset()), len(r.script))
		start := min(int(parsed[0].Pos().Offset()), end)
		r.calls = append(r.calls, Call{Dir: r.dir, Args: args, Text: r.script[start:end], Substituted: r.substituted})
	}
}

var plainArg = regexp.MustCompile(`^[\w./@+=:,-]+$`)

// Join makes a command line of arguments. Unlike Quote, it leaves flags as they are.
func Join(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		if quoted[i] = arg; !plainArg.MatchString(arg) {
			quoted[i] = Quote(arg)
		}
	}
	return strings.Join(quoted, " ")
}
