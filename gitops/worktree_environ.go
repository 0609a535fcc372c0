package gitops

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

var configValueEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Ignore has the program that was given Environ ignore the patterns, besides
// all that the user does, so that its `git add -A` leaves them out. Call it
// after Environ, which starts the worktree's settings afresh.
func (w *Worktree) Ignore(ctx context.Context, patterns []string) error {
	if len(patterns) == 0 {
		return nil
	}
	// Git reads one such file, so ours has to repeat the user's.
	standard := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "git", "ignore")
	usersFile, err := w.git("config", "--type=path", "--default="+standard, "--get", "core.excludesFile").text(ctx)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(usersFile) {
		usersFile = filepath.Join(w.Dir, usersFile)
	}
	users, _ := os.ReadFile(usersFile) // as git does, go on without it
	if err := os.WriteFile(w.inGitDir(ignoreFile), fmt.Appendf(users, "\n%s\n", strings.Join(patterns, "\n")), 0o644); err != nil {
		return fmt.Errorf("write the worktree's settings: %w", err)
	}
	return w.git("config", "--file="+w.inGitDir(configFile), "core.excludesFile", w.inGitDir(ignoreFile)).run(ctx)
}

// Environ returns the environment for a program that runs in the worktree. Its
// git starts no maintenance and finds no repository above the worktree. In this
// worktree alone it is never sparse, and takes its hooks from any hooksDir.
// It has none of the variables in without.
func (w *Worktree) Environ(hooksDir string, without ...string) ([]string, error) {
	own := "[core]\n\tsparseCheckout = false\n"
	if hooksDir != "" {
		own += "\thooksPath = \"" + configValueEscaper.Replace(hooksDir) + "\"\n"
	}
	if err := os.WriteFile(w.inGitDir(configFile), []byte(own), 0o644); err != nil {
		return nil, fmt.Errorf("write the worktree's settings: %w", err)
	}
	settings := []struct{ key, value string }{
		{"gc.auto", "0"},
		{"maintenance.auto", "false"},
		{"includeIf.gitdir:" + patternEscaper.Replace(w.gitDir) + ".path", w.inGitDir(configFile)},
	}

	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	env := environWithout(slices.Concat(locationVariables, without, []string{"PWD", "OLDPWD", "GIT_CONFIG_COUNT", "GIT_CEILING_DIRECTORIES"}))
	for _, setting := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting.value))
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count), "GIT_CEILING_DIRECTORIES="+filepath.Dir(w.Dir), "PWD="+w.Dir), nil
}
