package agents

import (
	"io/fs"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/sprints/config"
)

// InstructionGlobs match the paths in a worktree from which an agent may take
// instructions or settings. Those of every CLI count, since a program of the
// user's own may run any. The settings in project and in the user's home can name more.
func InstructionGlobs(agent config.Agent, base call.Env, project fs.FS) (globs []string) {
	for _, name := range config.CLIs() {
		for _, obeyed := range clis[name].Obeys {
			globs = append(globs, "**/"+obeyed+"/**") // This matches a file of that name too.
		}
	}
	if c, _ := cliBehind(agent); c.AlsoObeys != nil {
		env, _ := environ(agent, base) // Check and Run tell of a missing variable.
		globs = append(globs, c.AlsoObeys(env, project)...)
	}
	return globs
}
