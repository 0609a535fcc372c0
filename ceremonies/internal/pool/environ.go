package pool

import (
	"slices"
	"strconv"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/internal/credentials"
)

// setEnviron gives a job the environment that its setup runs in too. The worktree has its files by now.
func (r *Runner) setEnviron(l *lease, use use) {
	env := l.Environ(append(credentials.Variables(), OutboxVariable, call.ArtifactsVariable)...)
	if use == forAgents {
		env = r.projectEnv.ForAgent(env, l.Dir)
	} else {
		env = r.projectEnv.ForCheck(env, l.Dir)
	}
	env = append(slices.DeleteFunc(env, isPortVariable), portVariable+strconv.Itoa(l.ports.first), jobmark.Local(r.Repo))
	if r.Worker != nil {
		env = append(env, jobmark.ForDriver(r.Worker.Driver))
	}
	l.env = ecosystem.OwnBuildDir(env, l.Dir)
}
