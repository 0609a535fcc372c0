package stub

import (
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/lex"
)

// The methods here move over TypeScript's types, whose arrows and braces are no
// functions. Each returns the index after what it skips.

// skipAnnotation moves over a colon and its type, if they are there.
func (r *jsReader) skipAnnotation(i int) int {
	if r.At(i).Is("?", "!") && r.At(i+1).Is(":") {
		i++
	}
	if !r.At(i).Is(":") {
		return i
	}
	return r.skipType(i + 1)
}

func (r *jsReader) skipType(i int) int {
	// conditions counts the conditional types that still lack their last branch.
	conditions := 0
	for {
		operand := r.skipTypePrefixes(i)
		i = r.skipTypeOperand(operand)
		switch next := r.At(i); {
		case next.Is("=>") && r.isParameterList(operand), next.Is("|", "&", "."), next.Is("is") && !next.StartsLine:
		case next.Is("extends"):
			conditions++
		case next.Is("?") && conditions > 0:
		case next.Is(":") && conditions > 0:
			conditions--
		default:
			return i
		}
		i++
	}
}

func (r *jsReader) skipTypePrefixes(i int) int {
	for r.At(i).Is("|", "&", "-", "?", "typeof", "keyof", "readonly", "unique", "infer", "asserts", "new", "abstract") {
		i++
	}
	return r.skipAngles(i)
}

func (r *jsReader) skipTypeOperand(i int) int {
	if r.At(i).Kind == lex.None || r.At(i).Kind == lex.Punct && !r.At(i).Opens() {
		return i
	}
	i = r.Next(i)
	for !r.At(i).StartsLine {
		switch next := r.At(i); {
		case next.Is("[", "${"), next.Is("(") && r.At(i-1).Is("import"), next.Kind == lex.String && r.At(i-1).Is("}"):
			i = r.Next(i)
		case r.skipAngles(i) > i:
			i = r.skipAngles(i)
		default:
			return i
		}
	}
	return i
}

// isParameterList tells the start of a function's type from a type in parentheses.
func (r *jsReader) isParameterList(open int) bool {
	return r.At(open).Is("(") && (r.At(open+1).Is(")", "...") || r.At(r.Next(open+1)).Is(":", ",", "?", ")"))
}

// maxTypeArguments is in tokens, outside brackets.
const maxTypeArguments = 500

// skipAngles moves over type parameters or arguments, if they are there.
func (r *jsReader) skipAngles(from int) int {
	if !r.At(from).Is("<") {
		return from
	}
	depth := 0
	for i, seen := from, 0; seen < maxTypeArguments; i, seen = r.Next(i), seen+1 {
		switch token := r.At(i); {
		case token.Is("<", "<<"):
			depth += len(token.Text)
		case token.Is(">", ">>", ">>>"):
			depth -= strings.Count(token.Text, ">")
			if depth <= 0 {
				return i + 1
			}
		case token.Kind == lex.None, token.Closes(), token.Is(";", "&&", "||", "===", "!==", "+"):
			return from
		}
	}
	return from
}

// signatureEnd moves over parameters and the type of the result.
func (r *jsReader) signatureEnd(parameters int) int { return r.skipAnnotation(r.Next(parameters)) }

// classBody returns the index of the brace that opens a class or an interface.
func (r *jsReader) classBody(keyword, to int) int {
	i := keyword
	for i < to && !r.At(i).Is("{") {
		i = max(r.Next(i), r.skipAngles(i))
	}
	return i
}
