package shell

import "mvdan.cc/sh/v3/syntax"

// Effects are all that a plain script does.
type Effects struct {
	// Commands are the words of each command, at any depth. None is empty.
	Commands [][]string
	// Writes are the files that output is redirected to.
	Writes []string
}

// EffectsOf reads a script for Bash. It is plain if it has only lists and pipes of
// simple commands, in the foreground, which set no variable and take no file as input.
func EffectsOf(script string) (effects Effects, plain bool) {
	file, err := parse(script, syntax.LangBash)
	if err != nil {
		return Effects{}, false
	}
	for node := range syntax.Preorder(file) {
		if !effects.add(node) {
			return Effects{}, false
		}
	}
	return effects, true
}

func (e *Effects) add(node syntax.Node) (plain bool) {
	switch node := node.(type) {
	case *syntax.Stmt:
		return !node.Background
	case *syntax.CallExpr:
		e.Commands = append(e.Commands, words(node.Args...))
		return len(node.Assigns) == 0
	case *syntax.Redirect:
		return e.addRedirect(node)
	case *syntax.ParamExp:
		return node.Exp == nil
	case *syntax.File, *syntax.BinaryCmd, *syntax.CmdSubst, *syntax.Word, *syntax.Lit, *syntax.DblQuoted:
		return true
	case *syntax.SglQuoted:
		return !node.Dollar
	}
	return false
}

func (e *Effects) addRedirect(redirect *syntax.Redirect) (plain bool) {
	switch target := literal(redirect.Word.Parts); redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return true
	case syntax.DplOut:
		return target == "1" || target == "2"
	case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll:
		e.Writes = append(e.Writes, target)
		return true
	default:
		return false
	}
}
