package projectenv

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// miseNames are the files and directories in which a project keeps mise's settings.
var miseNames = []string{
	"mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml", ".tool-versions",
	"mise/config.toml", ".mise/config.toml", ".config/mise.toml", ".config/mise",
}

const miseTrusted = "MISE_TRUSTED_CONFIG_PATHS"

func (e *Env) loadMise(ctx context.Context) error {
	if !slices.ContainsFunc(miseNames, func(name string) bool { return exists(filepath.Join(e.checkout, name)) }) || !installed("mise") {
		return nil
	}
	var (
		set   changes
		files []struct{ Path string }
	)
	err := e.ask(ctx, e.checkout, &files, "mise", "config", "ls", "--json")
	if err == nil {
		err = e.ask(ctx, e.checkout, &set, "mise", "env", "--json")
	}
	if err != nil {
		return fmt.Errorf("jobs get nothing from mise, since %w: read its settings, and run `mise trust` if you trust them", err)
	}
	maps.Copy(e.changes, set)
	for _, file := range files {
		if inside, ok := strings.CutPrefix(file.Path, e.checkout+"/"); ok {
			e.miseFiles = append(e.miseFiles, inside)
		}
	}
	return nil
}

// trustMise lets mise's tasks and shims load those of a worktree's files that are, byte for byte, what it loaded in the checkout.
func (e Env) trustMise(env []string, worktree string) []string {
	var trusted []string
	for _, file := range e.miseFiles {
		users, err := os.ReadFile(filepath.Join(e.checkout, file))
		own, ownErr := os.ReadFile(filepath.Join(worktree, file))
		if err == nil && ownErr == nil && bytes.Equal(users, own) {
			trusted = append(trusted, filepath.Join(worktree, file))
		}
	}
	if len(trusted) == 0 {
		return env
	}
	trusted = append(trusted, filepath.SplitList(os.Getenv(miseTrusted))...)
	return changes{miseTrusted: new(strings.Join(trusted, string(filepath.ListSeparator)))}.apply(env)
}
