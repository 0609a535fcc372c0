package mutate

import (
	"regexp"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/lex"
)

// rulesFor returns a language's rules. A line is broken by the first that matches it.
func rulesFor(language lex.Language) []rule {
	switch language {
	case lex.Shell:
		return shellRules
	case lex.Python:
		return slices.Concat(operatorRules, pythonRules, valueRules)
	default:
		return slices.Concat(operatorRules, conditionRules, valueRules)
	}
}

// rank orders faults by how likely they are to compile and to matter.
type rank int

const (
	logic rank = iota
	// flag is a true or a false that is not returned.
	flag
	literal
	undo
)

// rule replaces what the first group of its pattern matches.
type rule struct {
	rank    rank
	pattern *regexp.Regexp
	with    string
}

func newRule(rank rank, pattern, with string) rule {
	return rule{rank, regexp.MustCompile(pattern), with}
}

// swap needs spaces around the operator, which tells it from generics, pointers and tags.
func swap(from, to string) rule {
	return newRule(logic, `\S (`+regexp.QuoteMeta(from)+`) `, to)
}

// boundary moves a comparison with a number by one. Between two variables that often changes nothing.
func boundary(from, to string) rule {
	return newRule(logic, `\S (`+from+`) -?\d`, to)
}

var operatorRules = []rule{
	boundary("<=", "<"), boundary(">=", ">"), boundary("<", "<="), boundary(">", ">="),
	swap("===", "!=="), swap("!==", "==="), swap("==", "!="), swap("!=", "=="),
	swap("<=", ">"), swap(">=", "<"), swap("<", ">="), swap(">", "<="),
	swap("&&", "||"), swap("||", "&&"), swap("and", "or"), swap("or", "and"),
	newRule(logic, `[\w)\]] (\*) [\w(]`, "+"), newRule(logic, `^[^\x00]*[\w)\]] (/) [^\x00]*$`, "*"), swap("-", "+"),
	// Not where strings are joined.
	newRule(logic, `^[^\x00]*\S (\+=) [^\x00]*$`, "-="), newRule(logic, `^[^\x00]*[\w)] (\+) [^\x00]*$`, "-"),
}

// conditionRules turn round a condition that has no operator.
var conditionRules = []rule{
	newRule(logic, `\b(?:if \(?|return |; )(!)[\w(]`, ""),
	newRule(logic, `\bif \(?()[\w.?]+(?:\([^{;]*\))?(?:\) | \{)`, "!"),
}

var pythonRules = []rule{
	swap("is not", "is"), swap("is", "is not"), swap("not in", "in"),
	newRule(logic, `\b(?:if|elif|return) (not )`, ""),
	newRule(logic, `\b(?:if|elif) ()\w`, "not "),
}

var valueRules = []rule{
	newRule(logic, `\breturn (true)\b`, "false"), newRule(logic, `\breturn (false)\b`, "true"),
	newRule(logic, `\breturn (True)\b`, "False"), newRule(logic, `\breturn (False)\b`, "True"),
	newRule(flag, `\b(true)\b`, "false"), newRule(flag, `\b(false)\b`, "true"),
	newRule(flag, `\b(True)\b`, "False"), newRule(flag, `\b(False)\b`, "True"),
	newRule(literal, `(?:^|[^\w.])(0)(?:[^\w.]|$)`, "1"),
	newRule(literal, `(?:^|[^\w.])([1-9]\d*)(?:[^\w.]|$)`, "0"),
	// Only a string that is a result, or decides one.
	newRule(literal, "(?:\\b(?:return|case|print|console\\.log|Print\\w*)\\b|=>)[^\"'`]*[\"'`]()\x00", "x"),
}

// shellRules leave redirections, paths and the order of commands alone.
var shellRules = []rule{
	swap("-eq", "-ne"), swap("-ne", "-eq"), swap("-lt", "-ge"), swap("-ge", "-lt"), swap("-gt", "-le"), swap("-le", "-gt"),
	newRule(logic, `(?:\[|\btest) .*?\S (==?) `, "!="), swap("!=", "="),
	newRule(logic, `\[ (-z) `, "-n"), newRule(logic, `\[ (-n) `, "-z"),
	newRule(logic, `\$\(\([^()]*\w ?([*/-]) ?[\w$]`, "+"), newRule(logic, `\$\(\([^()]*\w ?(\+) ?[\w$]`, "-"),
	newRule(literal, `\b(?:echo|printf) +["']?()[^\s>-]`, "x"),
	newRule(literal, `\b(?:exit|return) ([1-9]\d*)\b`, "0"),
}

var (
	// A string alone on its line is an import in Go and a directive in JavaScript.
	importLine = regexp.MustCompile(`^\s*((import|from|package|use|#\s*include)\b|#[!\[]|(_ )?["']\x00*["'];?\s*$)|\brequire\(`)
	// A signature that is undone alone is most often a type.
	signatureLine = regexp.MustCompile(`^\s*(def|func|(pub )?fn) .*[:{]\s*$`)
	// A broken loop may never end, and any test notices Go's error check inverted.
	riskyLine   = regexp.MustCompile(`^\s*(for|while|until)\b|[eE]rr != nil \{`)
	deletesDirs = regexp.MustCompile(`\brm\s+(-\w+\s+)*-\w*[rR]|RemoveAll\(|rmtree|\brm(Sync)?\(|remove_dir_all|rimraf|rm_rf?\b`)
)
