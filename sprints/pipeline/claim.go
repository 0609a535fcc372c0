package pipeline

import (
	"strings"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/oid"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Claim is what an implementer handed in, as the program measured it.
type Claim struct {
	Commit oid.Hash `json:"commit"`
	// Base is the lane's base: the commit's merge base with the sprint tip.
	Base oid.Hash `json:"base"`
	// Shared is set in a round with an Incoming commit. It is that merge base,
	// and Base is then git's own merge of the two, conflict markers and all, so
	// that only the implementer's work is judged. Conflicts are where those are.
	Shared    oid.Hash         `json:"shared,omitempty"`
	Conflicts []string         `json:"conflicts,omitempty"`
	Product   oid.Hash         `json:"product"`
	Verdict   verdicts.Verdict `json:"verdict"`
	Report    string           `json:"report,omitempty"`
	// Message is that of the commit as which the story lands, once the project's hook has passed it.
	Message string `json:"message,omitempty"`
	// Author is that commit's, as "Name <address>".
	Author string `json:"author,omitempty"`
	// Docs are the documentation files among those that the story changed.
	Docs []string `json:"docs,omitempty"`
	// Tests are those named for the story's criteria, by the report or by an earlier one.
	Tests []NamedTest `json:"tests,omitempty"`
	// IgnoredTests are those that the report names for no criterion of the story, or past a limit.
	IgnoredTests []NamedTest `json:"ignored_tests,omitempty"`
	// Choices are those that the report lists.
	Choices backlog.Choices `json:"choices,omitzero"`
	// Resolves is set where only the resolution of a reviewed commit's merge is left to review.
	Resolves *Resolution `json:"resolves,omitempty"`
}

// Declaration is a tech lead's ruling on an implementer's request to change
// existing tests or check scripts.
type Declaration struct {
	Requests []string `json:"requests"`
	Granted  []string `json:"granted,omitempty"`
	Report   string   `json:"report,omitempty"`
}

// Rejection is why a story went back to its implementer.
type Rejection struct {
	Step Step `json:"step"`
	// Reason is Markdown for the implementer's next prompt.
	Reason string `json:"reason"`
	// Conflicts are the files that kept the story from merging.
	Conflicts []string `json:"conflicts,omitempty"`
	// Overtaken means that the story goes back only because other work landed first.
	Overtaken bool `json:"overtaken,omitempty"`
	// Secret means that the story's commits hold one. It tells processes that do not know the secret.
	Secret bool `json:"secret,omitempty"`
	// Complaint is the line of a failed check's output that best says what went wrong.
	Complaint string `json:"complaint,omitempty"`
	// Lead is set where the reason's first line quotes a finding of the report
	// below it. It is that line without the finding.
	Lead string `json:"lead,omitempty"`
}

// Headline is the reason's first line.
func (r Rejection) Headline() string {
	line, _, _ := strings.Cut(r.Reason, "\n")
	return line
}

// Account is the reason for one who reads it whole, with no finding said twice.
func (r Rejection) Account() string {
	if r.Lead == "" {
		return r.Reason
	}
	_, report, _ := strings.Cut(r.Reason, "\n")
	return r.Lead + "\n" + report
}
