package gitops

import (
	"cmp"
	"context"
	"errors"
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
	users, err := w.usersPatterns(ctx)
	if err != nil {
		return err
	}
	settings, err := os.ReadFile(w.inGitDir(configFile))
	if err == nil {
		err = errors.Join(
			os.WriteFile(w.inGitDir(ignoreFile), fmt.Appendf(users, "\n%s\n", strings.Join(patterns, "\n")), 0o644),
			os.WriteFile(w.inGitDir(configFile), append(settings, coreSetting("excludesFile", w.inGitDir(ignoreFile))...), 0o644),
		)
	}
	if err != nil {
		return fmt.Errorf("write the worktree's settings: %w", err)
	}
	return nil
}

// usersPatterns reads the file of core.excludesFile, and asks git only once where that is.
func (w *Worktree) usersPatterns(ctx context.Context) ([]byte, error) {
	if w.usersIgnore == "" {
		standard := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "git", "ignore")
		file, err := w.git("config", "--type=path", "--default="+standard, "--get", "core.excludesFile").text(ctx)
		if err != nil {
			return nil, err
		}
		if !filepath.IsAbs(file) {
			file = filepath.Join(w.Dir, file)
		}
		w.usersIgnore = file
	}
	patterns, _ := os.ReadFile(w.usersIgnore) // as git does, go on without it
	return patterns, nil
}

// coreSetting is a line of the worktree's settings, which are all in the section "core".
func coreSetting(key, value string) string {
	return "\t" + key + ` = "` + configValueEscaper.Replace(value) + "\"\n"
}

// Environ returns the environment for a program that runs in the worktree. Its
// git starts no maintenance and finds no repository above the worktree. In this
// worktree alone it is never sparse, and takes its hooks from any hooksDir.
// It has none of the variables in without.
func (w *Worktree) Environ(hooksDir string, without ...string) ([]string, error) {
	own := "[core]\n\tsparseCheckout = false\n"
	if hooksDir != "" {
		own += coreSetting("hooksPath", hooksDir)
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
