package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/config"
)

// UserConfigPath is the file that lies under every project's. It is in
// ~/.config on macOS too, where git and gh keep theirs.
func UserConfigPath() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "scrum", "config.yaml")
}

// UserConfig reads the file at UserConfigPath, which may be missing.
func UserConfig() (config.File, error) {
	folder, name := filepath.Split(UserConfigPath())
	// A relative folder would be the project's.
	if !filepath.IsAbs(folder) {
		return config.File{}, nil
	}
	return readConfigFile(os.DirFS(folder), folder, name)
}

// ReadConfig lays the project's file over the user's.
func ReadConfig(project fs.FS) (config.Config, config.Origins, error) {
	user, err := UserConfig()
	if err != nil {
		return config.Config{}, nil, err
	}
	own, err := readConfigFile(project, "", config.Path)
	if err != nil {
		return config.Config{}, nil, err
	}
	return config.Load(user, own)
}

// readConfigFile takes a missing file for an empty one. Folder is only for its name.
func readConfigFile(files fs.FS, folder, name string) (file config.File, err error) {
	file.Name = folder + name
	if file.Data, err = readAtMost(files, name, config.MaxSize+1); err == nil {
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

// Config reads the configuration as the files have it, and detects nothing.
func Config(ctx context.Context, repo *gitops.Repository) (config.Config, error) {
	c, _, err := ReadConfig(SettingsFiles(ctx, repo))
	return c, err
}
