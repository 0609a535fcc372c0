package agents

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/sprints/config"
)

// DenyRules returns what a project's settings forbid an agent's CLI, for a
// call.Request. They hold nothing else of those settings. A program that is not known here has none.
func DenyRules(agent config.Agent, project fs.FS) ([]string, error) {
	c, known := cliBehind(agent)
	if !known {
		return nil, nil
	}
	return c.DenyRules(project)
}

// restricted returns the adapter and the environment with which a CLI enforces
// the request's deny rules. Its file tools are also kept from every CLI's
// directories, which matters where there is no sandbox.
func restricted(agent config.Agent, req call.Request) (adapter.Adapter, call.Env, error) {
	var r adapter.Restriction
	if c, known := cliBehind(agent); known {
		closed := slices.DeleteFunc(AllStateDirs(req.Env), func(dir string) bool {
			return !filepath.IsAbs(dir) || strings.HasPrefix(req.Dir+"/", dir+"/")
		})
		var err error
		if r, err = c.Restrict(agent, req, closed); err != nil {
			return nil, nil, err
		}
	}
	if len(agent.ACP) > 0 {
		agent.ACP = slices.Concat(agent.ACP, r.Args)
	} else {
		agent.Args = slices.Concat(r.Args, agent.Args)
	}
	a, err := adapterFor(agent)
	return a, req.Env.With(r.Env...), err
}
