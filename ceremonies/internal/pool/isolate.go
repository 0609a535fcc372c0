package pool

import (
	"errors"

	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/sprints/config"
)

// isolationFor returns nil for checks that ask for none. Its error says why this machine has none.
func (r *Runner) isolationFor(check job.Check) (*sandbox.Isolation, error) {
	if check.Isolation == "" {
		return nil, nil
	}
	if r.Config.Sandbox == config.SandboxOff {
		return nil, errors.New("the sandbox is off")
	}
	found, err := r.findIsolation()
	if missing, ok := errors.AsType[*advice.Error](err); ok {
		return nil, errors.New(missing.Cause)
	}
	return found, err
}
