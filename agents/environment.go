package agents

import (
	"fmt"
	"maps"
	"slices"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/config"
)

// exportIt mends the error of environ.
const exportIt = "export that variable"

var reference = lazy.Regexp(`\$\{\w+\}`)

// environ returns the environment of an agent: the base, without what ties it
// to an agent that started scrum, and with the agent's own variables. The error
// names a ${NAME} that is not set, and the rest of the environment holds even then.
func environ(agent config.Agent, base call.Env) (env call.Env, err error) {
	env = base
	for _, c := range clis {
		env = env.Without(c.SessionVariables(base)...)
	}
	for _, name := range slices.Sorted(maps.Keys(agent.Env)) {
		value := reference().ReplaceAllStringFunc(agent.Env[name], func(ref string) string {
			value, ok := base.Lookup(ref[len("${") : len(ref)-len("}")])
			if !ok {
				err = fmt.Errorf("its env.%s uses %s, which is not set", name, ref)
			}
			return value
		})
		env = env.Without(name).With(name + "=" + value)
	}
	return env, err
}
