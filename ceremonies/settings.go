package ceremonies

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/detect"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/outline"
	"github.com/scrum-cli/scrum/templates"
)

// loadSettings reads the user's configuration and templates, and detects what they leave out.
func loadSettings(ctx context.Context, repo *gitops.Repository, base gitops.Hash, flags sprints.Flags, watcher Watcher) (settings sprints.Settings, err error) {
	if settings, err = loadAgentSettings(ctx, repo, flags, watcher); err != nil {
		return settings, err
	}
	if err := detectProject(&settings.Config, repo.Files(ctx, base), watcher); err != nil {
		return settings, err
	}
	if err := refuseSecrets(ctx, repo, settings); err != nil {
		return settings, err
	}
	return settings, announce(ctx, settings.Config, watcher)
}

// loadAgentSettings is the part that asking an agent needs, which is all but the project's checks.
func loadAgentSettings(ctx context.Context, repo *gitops.Repository, flags sprints.Flags, watcher Watcher) (settings sprints.Settings, err error) {
	files := settingsFiles(ctx, repo)
	if settings.Config, _, err = readConfig(files); err != nil {
		return settings, err
	}
	if settings.Templates, err = readTemplates(files); err != nil {
		return settings, err
	}
	if settings.Lessons, err = loadLessons(ctx, repo, files); err != nil {
		return settings, err
	}
	settings = settings.WithFlags(flags)
	if err := detectAgent(&settings.Config, repo.Root, watcher); err != nil {
		return settings, err
	}
	return settings, checkSettings(settings.Config, repo.Root)
}

// userConfigPath is the file that lies under every project's. It is in
// ~/.config on macOS too, where git and gh keep theirs.
func userConfigPath() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "scrum", "config.yaml")
}

func readUserConfig() (config.File, error) {
	folder, name := filepath.Split(userConfigPath())
	// A relative folder would be the project's.
	if !filepath.IsAbs(folder) {
		return config.File{}, nil
	}
	return readConfigFile(os.DirFS(folder), folder, name)
}

// readConfig lays the project's file over the user's.
func readConfig(project fs.FS) (sprints.Config, config.Origins, error) {
	user, err := readUserConfig()
	if err != nil {
		return sprints.Config{}, nil, err
	}
	own, err := readConfigFile(project, "", sprints.ConfigPath)
	if err != nil {
		return sprints.Config{}, nil, err
	}
	return config.Load(user, own)
}

// readConfigFile takes a missing file for an empty one. Folder is only for its name.
func readConfigFile(files fs.FS, folder, name string) (file config.File, err error) {
	file.Name = folder + name
	if file.Data, err = readAtMost(files, name, sprints.MaxConfig+1); err == nil {
		return file, nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return file, fmt.Errorf("read %s: %w", file.Name, err)
	}
	short := strings.TrimSuffix(name, "yaml") + "yml"
	if _, err := fs.Stat(files, short); err == nil {
		return file, fmt.Errorf("%s is not read: rename it to %s", folder+short, file.Name)
	}
	return file, nil
}

// settingsFiles is the user's checkout, or its HEAD where a sparse checkout leaves .scrum out.
func settingsFiles(ctx context.Context, repo *gitops.Repository) fs.FS {
	checkout := os.DirFS(repo.Root)
	if _, err := fs.Stat(checkout, path.Dir(sprints.ConfigPath)); errors.Is(err, fs.ErrNotExist) {
		if head, err := repo.Resolve(ctx, "HEAD"); err == nil {
			return repo.Files(ctx, head)
		}
	}
	return checkout
}

func readAtMost(files fs.FS, name string, limit int64) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// readText reads a file as people save it, and refuses one over the limit.
func readText(files fs.FS, name string, limit int) (string, error) {
	data, err := readAtMost(files, name, int64(limit)+1)
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("%s is over the limit of %d KiB: shorten it", name, limit>>10)
	}
	return outline.Text(data), nil
}

func readTemplates(files fs.FS) (map[string]string, error) {
	overrides := map[string]string{}
	err := fs.WalkDir(files, templates.Folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || strings.HasSuffix(name, "~") {
			return err
		}
		overrides[strings.TrimPrefix(name, templates.Folder+"/")], err = readText(files, name, sprints.MaxConfig)
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return overrides, templates.Check(overrides)
}

func detectProject(c *sprints.Config, base fs.FS, watcher Watcher) error {
	project, found := detect.Find(base)
	var detected []string
	if len(c.Checks) == 0 && !c.ChecksRemotely() {
		if !found {
			return fmt.Errorf("no way to test this project was found in its last commit: add the line `checks: {test: <your test command>}` to %s", sprints.ConfigPath)
		}
		c.Checks = project.Checks
		for _, check := range c.Checks {
			detected = append(detected, check.Name+": "+check.Command)
		}
	}
	if len(c.Tests) == 0 && found {
		c.Tests = project.Tests
		detected = append(detected, "test files: "+strings.Join(c.Tests, " "))
	} else if len(c.Tests) == 0 {
		c.Tests = detect.TestGlobs()
		watcher.note("Files are taken for tests by the usual names, such as tests/ and *_test.*; `tests` in %s sets others.", sprints.ConfigPath)
	}
	if c.Workspace.Setup == "" && project.Setup != "" {
		c.Workspace.Setup = project.Setup
		detected = append(detected, "setup: "+project.Setup)
	}
	if len(c.Workspace.Keep) == 0 {
		c.Workspace.Keep = project.Keep
	}
	if len(detected) > 0 {
		watcher.note("Detected %s.\n  %s", project.Name, strings.Join(detected, "\n  "))
	}
	return nil
}

// refuseSecrets keeps them out of the journal, which records the settings whole.
func refuseSecrets(ctx context.Context, repo *gitops.Repository, settings sprints.Settings) error {
	known, err := knownSecrets(ctx, repo, settings.Config)
	if err != nil {
		return err
	}
	allowed := settings.Config.Secrets.Allow
	settings.Config.Secrets.Allow = nil
	recorded, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	for _, match := range known.Find(string(recorded)) {
		if !slices.Contains(allowed, match.Name) && !slices.Contains(allowed, match.Value) {
			return fmt.Errorf("the settings in .scrum hold a secret (%s), and a sprint records them in git: pass it through the environment instead", match.Name)
		}
	}
	return nil
}
