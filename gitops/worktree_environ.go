package gitops

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// HooksDir returns the folder in the user's checkout that a relative
// core.hooksPath names, or "" if there is none. Git looks for such a folder in
// each worktree, and where it is untracked, silently runs no hook.
func (r *Repository) HooksDir(ctx context.Context) (string, error) {
	path, err := r.git("config", "--type=path", "--default=", "--get", "core.hooksPath").text(ctx)
	if err != nil || path == "" || filepath.IsAbs(path) || !pathExists(filepath.Join(r.Root, path)) {
		return "", err
	}
	return filepath.Join(r.Root, path), nil
}

var configValueEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Environ returns the environment for a program that runs in the worktree. Its
// git starts no maintenance, finds no repository above the worktree, and in
// this worktree alone takes its hooks from hooksDir, if that is given.
func (w *Worktree) Environ(hooksDir string) ([]string, error) {
	settings := [][2]string{{"gc.auto", "0"}, {"maintenance.auto", "false"}}
	if hooksDir != "" {
		content := "[core]\n\thooksPath = \"" + configValueEscaper.Replace(hooksDir) + "\"\n"
		if err := os.WriteFile(w.inGitDir(configFile), []byte(content), 0o644); err != nil {
			return nil, fmt.Errorf("point the worktree at the hooks: %w", err)
		}
		settings = append(settings, [2]string{"includeIf.gitdir:" + patternEscaper.Replace(w.gitDir) + ".path", w.inGitDir(configFile)})
	}

	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	env := slices.DeleteFunc(Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"PWD", "OLDPWD", "GIT_CONFIG_COUNT", "GIT_CEILING_DIRECTORIES"}, name)
	})
	for _, setting := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting[1]))
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count), "GIT_CEILING_DIRECTORIES="+filepath.Dir(w.Dir), "PWD="+w.Dir), nil
}
