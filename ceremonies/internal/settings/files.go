package settings

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
)

// SettingsFiles is the user's checkout, or its HEAD where a sparse checkout leaves .scrum out.
func SettingsFiles(ctx context.Context, repo *gitops.Repository) fs.FS {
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
