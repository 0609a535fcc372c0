package sprints

import (
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Experience is what a repository's earlier sprints took. A sprint records it
// when it opens, so that its estimates follow from its own journal.
type Experience struct {
	// Sprints counts those that landed a story, Stories what they landed, and Rounds the attempts at those.
	Sprints int `json:"sprints"`
	Stories int `json:"stories"`
	Rounds  int `json:"rounds"`
	// CheckRuns counts the runs of the checks that passed, and CheckTime sums them.
	CheckRuns int             `json:"check_runs,omitempty"`
	CheckTime config.Duration `json:"check_time,omitempty"`
	Samples   []Sample        `json:"samples,omitempty"`
}

// Sample sums the work of a role with one agent and model.
type Sample struct {
	Role  roles.Role `json:"role"`
	Agent string     `json:"agent"`
	Model string     `json:"model,omitempty"`
	// Jobs counts the stories that the role saw through, or for a sprint-wide
	// role the sprints. Cost has all their calls: later rounds, nudges and
	// retries too, whoever took those.
	Jobs int              `json:"jobs"`
	Cost calls.CostRecord `json:"cost"`
}

// Handover is a sprint's carried work, as the next product owner is told of it.
type Handover struct {
	From  ID       `json:"from"`
	Items []string `json:"items"`
	// More counts the items that are left out.
	More int `json:"more,omitempty"`
}

// Repeat is a failure that came up in more than one call or run of checks.
type Repeat struct {
	// Text is what failed the first time, and how.
	Text  string `json:"text"`
	Count int    `json:"count"`
	// Where names the first few.
	Where []string `json:"where"`
}

func (r Repeat) String() string {
	where := strings.Join(r.Where, ", ")
	if r.Count > len(r.Where) {
		where += ", …"
	}
	return fmt.Sprintf("%d times (%s), %s", r.Count, where, r.Text)
}
