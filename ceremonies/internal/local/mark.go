package local

import (
	"crypto/sha256"
	"fmt"

	"github.com/scrum-cli/scrum/gitops"
)

// JobMark is the variable, with its value, that every job of the repository's sprints is given.
func JobMark(repo *gitops.Repository) string {
	return "SCRUM_JOB=" + repo.CommonDir
}

// Driver stands for the clone that a fleet's job is done for, and does not give away its path.
type Driver string

// DriverOf returns the name under which a clone gives out jobs.
func DriverOf(repo *gitops.Repository) Driver {
	sum := sha256.Sum256([]byte(repo.CommonDir))
	return Driver(fmt.Sprintf("%x", sum[:8]))
}

// Mark is the JobMark of a job that runs in another clone, which may be on the same machine.
func (d Driver) Mark() string { return "SCRUM_JOB_FOR=" + string(d) }

func (r *Runner) marks() []string {
	if r.Driver == "" {
		return []string{JobMark(r.Repo)}
	}
	return []string{JobMark(r.Repo), r.Driver.Mark()}
}
