package pool

import (
	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/gitops"
)

// Driver stands for the clone that a fleet's job is done for.
type Driver string

// DriverOf returns the name under which a clone gives out jobs.
func DriverOf(repo *gitops.Repository) Driver { return Driver(jobmark.DriverName(repo)) }

func (r *Runner) marks() []string {
	if r.Driver == "" {
		return []string{jobmark.Local(r.Repo)}
	}
	return []string{jobmark.Local(r.Repo), jobmark.ForDriver(string(r.Driver))}
}
