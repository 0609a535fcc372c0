package testreport

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

const (
	maxSource = 4 << 20
	// These bound the search for manifests.
	maxDepth = 4
	maxDirs  = 5000
)

// dirsWith returns the directories near the top of a tree that hold a file of the name.
func dirsWith(tree fs.FS, name string) (found []string) {
	dirs := []string{"."}
	for i := 0; i < min(len(dirs), maxDirs); i++ {
		entries, _ := fs.ReadDir(tree, dirs[i]) // one that cannot be read holds nothing
		for _, entry := range entries {
			foreign := entry.Name()[0] == '.' || slices.Contains([]string{"node_modules", "target", "vendor", "testdata"}, entry.Name())
			if entry.Name() == name {
				found = append(found, dirs[i])
			} else if entry.IsDir() && !foreign && strings.Count(dirs[i], "/") < maxDepth-1 {
				dirs = append(dirs, path.Join(dirs[i], entry.Name()))
			}
		}
	}
	return found
}

// readSource returns "" for anything but a regular file.
func readSource(tree fs.FS, name string) string {
	if !isFile(tree, name) {
		return ""
	}
	file, err := tree.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxSource)) // what was read is still of use
	return string(content)
}

func isFile(tree fs.FS, name string) bool {
	info, err := fs.Stat(tree, name)
	return err == nil && info.Mode().IsRegular()
}
