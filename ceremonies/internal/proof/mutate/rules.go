package mutate

import "regexp"

// rank orders faults by how likely they are to compile and to matter.
type rank int

const (
	logic rank = iota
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

var codeRules = []rule{
	swap("===", "!=="), swap("!==", "==="), swap("==", "!="), swap("!=", "=="),
	swap("<=", ">"), swap(">=", "<"), swap("<", ">="), swap(">", "<="),
	swap("&&", "||"), swap("||", "&&"), swap("and", "or"), swap("or", "and"),
	swap("*", "+"), swap("/", "*"), swap("-", "+"), swap("+=", "-="),
	newRule(logic, `^[^\x00]*[\w)] (\+) [^\x00]*$`, "-"), // not where strings are joined
	newRule(logic, `\b(true)\b`, "false"), newRule(logic, `\b(false)\b`, "true"),
	newRule(logic, `\b(True)\b`, "False"), newRule(logic, `\b(False)\b`, "True"),
	newRule(literal, `(?:^|[^\w.])(0)(?:[^\w.]|$)`, "1"),
	newRule(literal, `(?:^|[^\w.])([1-9]\d*)(?:[^\w.]|$)`, "0"),
	newRule(literal, "[\"'`]()\x00", "x"),
}

// shellRules leave redirections, paths and the order of commands alone.
var shellRules = []rule{
	swap("-eq", "-ne"), swap("-ne", "-eq"), swap("-lt", "-ge"), swap("-ge", "-lt"), swap("-gt", "-le"), swap("-le", "-gt"),
	swap("=", "!="), swap("==", "!="), swap("!=", "="),
	newRule(logic, `\[ (-z) `, "-n"), newRule(logic, `\[ (-n) `, "-z"),
	newRule(logic, `\$\(\([^()]*\w ?([*/-]) ?[\w$]`, "+"), newRule(logic, `\$\(\([^()]*\w ?(\+) ?[\w$]`, "-"),
	newRule(literal, `\b(?:echo|printf) +["']?()[^\s>-]`, "x"),
	newRule(literal, `\b(?:exit|return) ([1-9]\d*)\b`, "0"),
}

var (
	// A string alone on its line is an import in Go and a directive in JavaScript.
	importLine = regexp.MustCompile(`^\s*((import|from|package|use|#\s*include)\b|#[!\[]|(_ )?["']\x00*["'];?\s*$)|\brequire\(`)
	// A broken loop may never end, and any test notices Go's error check turned round.
	riskyLine = regexp.MustCompile(`^\s*(for|while|until)\b|\berr != nil \{`)
	// A fault could aim such a deletion at the wrong folder.
	deletesFolders = regexp.MustCompile(`\brm\s+(-\w+\s+)*-\w*[rR]|RemoveAll\(|rmtree|\brm(Sync)?\(|remove_dir_all|rimraf|rm_rf?\b`)
)
