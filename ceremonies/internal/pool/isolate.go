package pool

import (
	"context"
	"errors"
	"sync"

	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/sprints/config"
)

// isolationTrial remembers whether this machine can isolate a check.
type isolationTrial struct {
	once  sync.Once
	found *sandbox.Isolation
	err   error
}

// isolationFor returns nil for checks that ask for none. Its error says why this machine has none.
func (r *Runner) isolationFor(ctx context.Context, check job.Check) (*sandbox.Isolation, error) {
	if check.Isolation == "" {
		return nil, nil
	}
	if r.Config.Sandbox == config.SandboxOff {
		return nil, errors.New("the sandbox is off")
	}
	trial := &r.isolation
	trial.once.Do(func() { trial.found, trial.err = sandbox.FindIsolation(ctx) })
	if missing, ok := errors.AsType[*advice.Error](trial.err); ok {
		return nil, errors.New(missing.Cause)
	}
	return trial.found, trial.err
}

// sandboxCommand returns the command line that applies the rules, those for
// the CLIs' directories, and the job's isolation if it has one.
func (r *Runner) sandboxCommand(l *lease, rules []sandbox.Rule) []string {
	rules = append(rules, r.cliRules(l)...)
	if l.isolation != nil {
		return l.isolation.Command(rules)
	}
	return r.bwrap.Command(rules)
}
