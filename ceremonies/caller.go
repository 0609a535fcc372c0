package ceremonies

import (
	"fmt"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/ceremonies/internal/local"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// refuseOwnJobs keeps the user's decisions from the agents and checks of this
// repository's sprints. Those may still drive sprints of other repositories, as tests do.
func refuseOwnJobs(repo *gitops.Repository, what string) error {
	if process.Inherits(local.JobMark(repo)) || process.Inherits(local.DriverOf(repo).Mark()) {
		return sprints.Refusal(fmt.Sprintf("this command runs inside a job of a sprint, and only the user may %s: say what you need in your report", what))
	}
	return nil
}
