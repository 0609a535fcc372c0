// Package templates holds the text of a sprint: the prompts of its roles and
// the documents that it commits. All are Go text templates, and a file of the
// same name under .scrum/templates replaces any of them.
//
// Package [github.com/scrum-cli/scrum/templates/data] lists what a template can read.
//
// # What a template can call
//
// Besides the functions of [text/template]:
//
//	quote TEXT       a fenced block that the text cannot close, of at most 96 KiB
//	line TEXT        one line of at most 300 characters
//	cell TEXT        the same, for a table
//	code TEXT        inline code
//	list SLICE       the items, with commas between
//	count N NOUN     "1 story", "2 stories"
//	usd AMOUNT       "$1.50"
//	inc N            N + 1
//	failure CHECK    how a check failed, with its output
//	feedback ITEM    what was said on a pull request, and by whom
//	graph SPRINT     the stories' dependencies, in Mermaid
//
// Whatever an agent, a check or a stranger wrote belongs in quote, line or cell,
// so that it cannot pass for the template's own words.
package templates
