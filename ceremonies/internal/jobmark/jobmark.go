// Package jobmark tells a job's processes from the user's, by a variable that
// every job is given and that names the repository which it works for.
package jobmark

import (
	"crypto/sha256"
	"fmt"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

const (
	localVariable  = "SCRUM_JOB"
	driverVariable = "SCRUM_JOB_FOR"
)

// ErrInJob means that a job asked for something that only the user may do.
const ErrInJob = sprints.Refusal("this command runs inside a job of a sprint, and only the user may change or start anything in its repository: say what you need in your report")

// Local is the variable, with its value, that a job gets from the clone that runs it.
func Local(repo *gitops.Repository) string {
	return localVariable + "=" + repo.CommonDir
}

// DriverName stands for a clone that gives jobs to a fleet, and does not give away its path.
func DriverName(repo *gitops.Repository) string {
	sum := sha256.Sum256([]byte(repo.CommonDir))
	return fmt.Sprintf("%x", sum[:8])
}

// ForDriver is the variable that a fleet's job gets besides, since its driver's
// clone may be on the same machine.
func ForDriver(name string) string {
	return driverVariable + "=" + name
}

// InAnyJob reports whether this process belongs to a job, of whichever repository.
func InAnyJob() bool {
	return len(process.Inherited(localVariable)) > 0
}

// RequireUser returns ErrInJob if this process belongs to one of the repository's
// jobs. A job is still the user of other repositories, as a test of scrum is.
func RequireUser(repo *gitops.Repository) error {
	if process.Inherits(Local(repo)) || process.Inherits(ForDriver(DriverName(repo))) {
		return ErrInJob
	}
	return nil
}
