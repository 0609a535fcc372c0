package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
)

// UserConfigPath is the file that every project's configuration overrides. It is in
// ~/.config on macOS too, where git and gh keep theirs.
func UserConfigPath() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "scrum", "config.yaml")
}

// UserConfig reads the file at UserConfigPath, which may be missing.
func UserConfig() (config.File, error) {
	dir, name := filepath.Split(UserConfigPath())
	// A relative directory would be the project's.
	if !filepath.IsAbs(dir) {
		return config.File{}, nil
	}
	return readConfigFile(os.DirFS(dir), dir, name)
}

// ReadConfig reads the user's file, overridden by the project's.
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

// readConfigFile takes a missing file for an empty one. The dir is used only in its name.
func readConfigFile(files fs.FS, dir, name string) (file config.File, err error) {
	file.Name = dir + name
	if file.Data, err = readAtMost(files, name, config.MaxSize+1); err == nil {
		return file, nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return file, fmt.Errorf("read %s: %w", file.Name, err)
	}
	short := strings.TrimSuffix(name, "yaml") + "yml"
	if _, err := fs.Stat(files, short); err == nil {
		return file, fmt.Errorf("%s is not read: rename it to %s", dir+short, file.Name)
	}
	return file, nil
}

// Config reads the configuration as the files have it, and detects nothing.
func Config(ctx context.Context, repo *gitops.Repository) (config.Config, error) {
	c, _, err := ReadConfig(Files(ctx, repo))
	return c, err
}

// Files is the user's checkout, or its HEAD where a sparse checkout leaves .scrum out.
func Files(ctx context.Context, repo *gitops.Repository) fs.FS {
	checkout := os.DirFS(repo.Root)
	if _, err := fs.Stat(checkout, path.Dir(config.Path)); errors.Is(err, fs.ErrNotExist) {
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

// ReadText reads a file as people save it, and refuses one over the limit.
func ReadText(files fs.FS, name string, limit int) (string, error) {
	data, err := readAtMost(files, name, int64(limit)+1)
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("%s is over the limit of %d KiB: shorten it", name, limit>>10)
	}
	return text.Normalize(data), nil
}

// Templates returns the user's overrides by name, once it is sure that they work.
func Templates(files fs.FS) (map[string]string, error) {
	overrides := map[string]string{}
	err := fs.WalkDir(files, templates.Dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || strings.HasSuffix(name, "~") {
			return err
		}
		overrides[strings.TrimPrefix(name, templates.Dir+"/")], err = ReadText(files, name, config.MaxSize)
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return overrides, templates.Check(overrides)
}
