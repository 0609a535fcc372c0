package shell

import "mvdan.cc/sh/v3/syntax"

// Subshells returns the scripts in the parentheses of "(a) && (b)", none of which
// can affect another's shell. A script of any other form is returned whole.
func Subshells(script string) []string {
	file, err := parse(script, syntax.LangPOSIX)
	if err != nil || len(file.Stmts) != 1 {
		return []string{script}
	}
	parts, ok := subshells(script, file.Stmts[0])
	if !ok {
		return []string{script}
	}
	return parts
}

func subshells(script string, statement *syntax.Stmt) ([]string, bool) {
	if statement.Negated || statement.Background || len(statement.Redirs) > 0 {
		return nil, false
	}
	switch command := statement.Cmd.(type) {
	case *syntax.Subshell:
		return []string{script[command.Lparen.Offset()+1 : command.Rparen.Offset()]}, true
	case *syntax.BinaryCmd:
		left, leftOK := subshells(script, command.X)
		right, rightOK := subshells(script, command.Y)
		return append(left, right...), command.Op == syntax.AndStmt && leftOK && rightOK
	default:
		return nil, false
	}
}
