package gitops

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Environ returns the environment for a program that runs in the worktree. Its
// git starts no maintenance, finds no repository above the worktree, and pushes
// from no submodule. It has none of the variables in without.
func (w *Worktree) Environ(without ...string) []string {
	settings := []setting{
		{"gc.auto", "0"},
		{"maintenance.auto", "false"},
		{"includeIf.gitdir:" + patternEscaper.Replace(w.inGitDir("modules")) + "/.path", w.inGitDir(submoduleConfig)},
	}

	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	env := environWithout(slices.Concat(locationVariables, without, []string{"PWD", "OLDPWD", "GIT_CONFIG_COUNT", "GIT_CEILING_DIRECTORIES"}))
	for _, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.value))
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count), "GIT_CEILING_DIRECTORIES="+filepath.Dir(w.Dir), "PWD="+w.Dir)
}
