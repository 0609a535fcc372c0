package gates

import (
	"cmp"
	"fmt"
)

// wording is how a built-in gate is put to a person. Its number takes the place of %s.
type wording struct {
	says, unit, meaning string
}

var wordings = map[ID]wording{
	Match:       {"The code matches %s of the stories and their designs", "%", "how much of what the stories and their designs ask for is in the code"},
	Quality:     {"The code's quality is rated %s out of 100", "", "the changed code and its tests, as 100 less points for each fault"},
	Critical:    {"The number of critical findings open on landed work is %s", "", "how many critical faults were found in work that has landed, and are not fixed"},
	API:         {"Of the new and changed interfaces, %s are as agreed", "%", "how many of the new and changed interfaces are as the stories and designs state"},
	Errors:      {"Runtime errors are at %s", "%", "how many of the operations in the product's logs ended in an error"},
	Conventions: {"The code follows %s of the project's conventions", "%", "how well the changed code follows the project's conventions"},
	Design:      {"The plan is %s complete", "%", "how much of what the builders need is in the backlog and the designs"},
	Hours:       {"Agents and checks ran for %s hours", "", "for how many hours agents and checks ran"},
	DataFlow:    {"Data gets through %s of its hops from the UI to storage and back", "%", "whether data gets from the UI to storage and back"},
	Complete:    {"Of the stories, %s have landed and passed the audit", "%", "how many of the stories have landed and passed the audit"},
	Report:      {meaning: "whether the retro is written and every other gate passes"},
}

// Meaning says what the gate measures, and who does.
func (g Gate) Meaning() string {
	what := wordings[g.ID].meaning
	switch {
	case g.Command != "":
		return fmt.Sprintf("%s is the number that your command `%s` prints.", g.ID, g.Command)
	case g.Ask != "":
		return fmt.Sprintf("%s is an agent's answer to your question %q.", g.ID, g.Ask)
	case g.Free():
		return fmt.Sprintf("%s is the program's measure of %s.", g.ID, what)
	default:
		return fmt.Sprintf("%s is an agent's measure of %s.", g.ID, cmp.Or(what, g.Title))
	}
}

// Sentence says how the gate stands, to someone who does not know it by its id.
func (r Reading) Sentence() string {
	switch {
	case r.Result == Waived:
		return fmt.Sprintf("There was nothing to measure for %s (%s), so it is waived.", r.Gate, r.Title)
	case r.Value == nil:
		return fmt.Sprintf("%s (%s) is not measured yet.", r.Gate, r.Title)
	case r.Gate == Report && r.Result == Passed:
		return fmt.Sprintf("The retro is written, and every other gate passes (%s).", r.Gate)
	case r.Gate == Report:
		return fmt.Sprintf("Not every other gate passes (%s).", r.Gate)
	}
	words := wordings[r.Gate]
	limit := "and the limit is "
	if !r.Bound.Most {
		limit = "and the minimum is "
	}
	limit += plainNumber(r.Bound.Number) + words.unit
	if words.says == "" {
		return fmt.Sprintf("%q came to %s, %s (%s).", r.Title, r.Shown(), limit, r.Gate)
	}
	return fmt.Sprintf(words.says+", %s (%s).", r.Shown()+words.unit, limit, r.Gate)
}
