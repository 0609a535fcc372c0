// Package templates holds the text of a sprint: the prompts of its roles and
// the documents that it commits. All are Go text templates, and a file of the
// same name under .scrum/templates replaces any of them.
//
// # What a template can read
//
// A template under prompts/ is given a [Prompt], and one under documents/ a
// [Page]. These are given something else:
//
//	prompts/nudge.md         a Nudge
//	prompts/parts/proof.md   a sprints.Round
//	documents/figures.md     the figures of one sprint
//	documents/trends.md      a sprints.Series
//	documents/findings.md    either of the last two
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
