package agents

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/sprints"
)

// enclosingVariables are what an agent that started scrum set for its own tools.
// They would tie the next agent to that session, or keep it from starting. They
// go by name, since the user's settings have the same prefixes.
var enclosingVariables = []string{
	"AI_AGENT", "CLAUDECODE", "CLAUDE_EFFORT", "CLAUDE_PID",
	"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_CHILD_SESSION",
	"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH",
	"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
	"CLAUDE_CODE_PERSONS_COREDUMP_FILTER", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
	"CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_SESSION_ID",

	"CODEX_CI", "CODEX_SESSION_ID", "CODEX_THREAD_ID", "CODEX_TOOL_CALL_ID", "CODEX_SANDBOX_NETWORK_DISABLED",

	"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_TRUST_WORKSPACE",

	"OPENCODE", "OPENCODE_PID",
}

var reference = regexp.MustCompile(`\$\{\w+\}`)

// environ returns the environment of an agent. It is as whole as it can be even
// with an error, which names a variable that the agent's own refer to in vain.
func environ(agent sprints.Agent, base call.Env) (env call.Env, err error) {
	env = base.Without(enclosingVariables...)
	if base.Get("OPENCODE") != "" {
		env = env.Without("AGENT") // Anywhere else, so common a name is the user's.
	}
	for _, name := range slices.Sorted(maps.Keys(agent.Env)) {
		value := reference.ReplaceAllStringFunc(agent.Env[name], func(ref string) string {
			value, ok := base.Lookup(ref[len("${") : len(ref)-len("}")])
			if !ok {
				err = fmt.Errorf("its env.%s uses %s, which is not set: export that variable", name, ref)
			}
			return value
		})
		env = env.Without(name).With(name + "=" + value)
	}
	return env, err
}
