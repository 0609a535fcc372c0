package claude

import (
	"os"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/realpath"
	"github.com/scrum-cli/scrum/internal/shell"
)

// localGit are the git commands that a story needs, none of which leaves its repository.
var localGit = []string{"add", "commit", "diff", "log", "merge", "mv", "restore", "rev-parse", "rm", "show", "status"}

// mayRun approves a script that does nothing but write the job's files and commit them.
func (a approver) mayRun(dir, script string) bool {
	effects, plain := shell.EffectsOf(script)
	if !plain || !strings.HasPrefix(realpath.Of(dir)+"/", a.Worktree+"/") {
		return false
	}
	for _, args := range effects.Commands {
		switch program, operands := args[0], withoutFlags(args[1:]); program {
		case "echo", "printf", "true":
		case "git":
			if len(args) < 2 || !slices.Contains(localGit, args[1]) {
				return false
			}
		case "cat", "head", "tail":
			// The user may have a rule about reading the file.
			if len(operands) > 0 {
				return false
			}
		case "cd":
			if len(args) != 2 || realpath.Of(args[1]) != realpath.Of(dir) {
				return false
			}
		case "chmod", "mkdir", "tee", "touch":
			effects.Writes = append(effects.Writes, operands...)
		default:
			return false
		}
	}
	return !slices.ContainsFunc(effects.Writes, func(path string) bool {
		expands := strings.ContainsAny(path, "$*?[{")
		return path != os.DevNull && (expands || !a.mayWrite(dir, path))
	})
}

func withoutFlags(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}
