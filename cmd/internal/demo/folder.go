package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/scrum-cli/scrum/gitops"
)

const defaultFolder = "scrum-demo"

func emptyFolder(ctx context.Context, name string) (string, error) {
	if name != "" {
		return name, claim(name)
	}
	if gitops.InRepository(ctx, ".") {
		return os.MkdirTemp("", defaultFolder+"-")
	}
	name = defaultFolder
	for n := 2; ; n++ {
		switch err := os.Mkdir(name, 0o755); {
		case err == nil:
			return name, nil
		case !errors.Is(err, fs.ErrExist):
			return "", unusable(err)
		}
		name = fmt.Sprintf("%s-%d", defaultFolder, n)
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
		return fmt.Errorf("%s is not empty: name a new folder, or none", name)
	}
	return nil
}

func unusable(err error) error {
	return fmt.Errorf("the demo cannot make its project (%w): name another folder, as in `scrum demo ~/scrum-demo`", err)
}
