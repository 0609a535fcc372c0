// Package demo holds a small shell project, and a scripted agent that plays
// every role of one sprint on it. Only the agent's judgement is scripted: its
// commits are real, and its reviewers report what the product printed.
package demo

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Goal is the one goal that the scripted agent knows.
const Goal = "tick off tasks and search the list"

// FixedLine is the line of the finished project that the critic's finding changed.
const FixedLine = "lib/find.sh:6"

// testCommand is the project's one check.
const testCommand = "sh tests/run.sh"

//go:embed data
var data embed.FS

const configFormat = `# The agent is the scrum binary itself, playing a script.
agent: scripted
agents:
  scripted: {command: %s}
checks:
  test: %s
tests: ["tests/**"]
sandbox: off
proof: {mutants: 3}
fleet: {address: ""}
`

// gitSettings outrank the user's own, so that the demo needs no identity, asks
// for no signing key, runs no hook and keeps its scripts as they are.
var gitSettings = map[string]string{
	"user.name":              "scrum demo",
	"user.email":             "demo@localhost",
	"commit.gpgSign":         "false",
	"tag.gpgSign":            "false",
	"tag.forceSignAnnotated": "false",
	"core.hooksPath":         os.DevNull,
	"core.excludesFile":      os.DevNull,
	"core.attributesFile":    os.DevNull,
	"core.autocrlf":          "false",
}

// Create makes the project in the named directory, which must be new or empty, and
// returns that directory. Without a name it takes a free one in the working
// directory, or a temporary one where that would litter a checkout. Agent is
// the command that runs Play. Hub, unless nil, becomes the project's origin.
func Create(ctx context.Context, name string, agent []string, hub *GitHub) (string, error) {
	if err := gitops.CheckVersion(ctx); err != nil {
		return "", err
	}
	dir, err := emptyDir(ctx, name)
	if err != nil {
		return "", err
	}
	settings, config := maps.Clone(gitSettings), ""
	if hub != nil {
		maps.Copy(settings, hub.gitSettings())
		config = "pr: {poll: 1s}\n"
	}
	err = fill(ctx, dir, agent, settings, config)
	if err == nil && hub != nil {
		err = hub.host(ctx, dir)
	}
	if err != nil {
		return "", fmt.Errorf("make the demo's project in %s: %w", dir, err)
	}
	return dir, nil
}

func fill(ctx context.Context, dir string, agent []string, settings map[string]string, moreConfig string) error {
	command, err := json.Marshal(agent)
	if err != nil {
		return err
	}
	if err := gitops.Init(ctx, dir, settings); err != nil {
		return err
	}
	for name, content := range map[string]string{
		config.Path:  fmt.Sprintf(configFormat, command, testCommand) + moreConfig,
		".gitignore": "/todo.txt\n/todo.test.txt\n",
	} {
		if err := writeFile(filepath.Join(dir, name), []byte(content)); err != nil {
			return err
		}
	}
	if err := copyFiles("data/project", dir); err != nil {
		return err
	}
	return gitops.CommitAll(ctx, dir, "Keep a to-do list")
}

// copyFiles copies an embedded directory over one on disk.
func copyFiles(from, to string) error {
	return fs.WalkDir(data, from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := data.ReadFile(name)
		if err != nil {
			return err
		}
		return writeFile(filepath.Join(to, name[len(from):]), content)
	})
}

func writeFile(path string, content []byte) error {
	mode := os.FileMode(0o644)
	if bytes.HasPrefix(content, []byte("#!")) {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, mode)
}

const defaultDir = "scrum-demo"

func emptyDir(ctx context.Context, name string) (string, error) {
	if name != "" {
		return name, claim(name)
	}
	if gitops.InRepository(ctx, ".") {
		return os.MkdirTemp("", defaultDir+"-")
	}
	name = defaultDir
	for n := 2; ; n++ {
		switch err := os.Mkdir(name, 0o755); {
		case err == nil:
			return name, nil
		case !errors.Is(err, fs.ErrExist):
			return "", unusable(err)
		}
		name = fmt.Sprintf("%s-%d", defaultDir, n)
	}
}

func claim(name string) error {
	if err := os.MkdirAll(name, 0o755); err != nil {
		return unusable(err)
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		return unusable(err)
	}
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty: name a new directory, or none", name)
	}
	return nil
}

func unusable(err error) error {
	return fmt.Errorf("the demo cannot make its project (%w): name another directory, as in `scrum demo ~/scrum-demo`", err)
}
