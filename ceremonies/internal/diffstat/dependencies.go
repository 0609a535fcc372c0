package diffstat

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/dependencies"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// maxManifest is in bytes.
const maxManifest = 1 << 20

// newDependencies says so where it cannot tell, since silence would mean that there are none.
func newDependencies(before, after fs.FS, file gitops.FileStat) []string {
	old, oldErr := readManifest(before, file.OldPath)
	now, nowErr := readManifest(after, file.Path)
	added, err := dependencies.Added(file.Path, old, now)
	if errors.Join(oldErr, nowErr, err) != nil {
		return []string{file.Path + " changed and could not be read: look at its diff"}
	}
	return immutable.Map(added, func(d dependencies.Dependency) string { return fmt.Sprintf("%s, in %s", d, file.Path) })
}

// readManifest treats a missing file as empty.
func readManifest(tree fs.FS, name string) ([]byte, error) {
	switch info, err := fs.Lstat(tree, name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxManifest:
		return nil, errors.New("not a regular file of at most 1 MiB")
	}
	return fs.ReadFile(tree, name)
}
