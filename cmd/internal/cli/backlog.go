package cli

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/sprints/backlog"
)

// readBacklog reads a file or stdin, or makes one backlog of a directory of Backlog.md's tasks.
func (c console) readBacklog(name string) ([]byte, error) {
	if name == "-" || !isDirectory(name) {
		return c.readInput(name, backlog.MaxSize)
	}
	if tasks := filepath.Join(name, "tasks"); isDirectory(tasks) {
		name = tasks
	}
	files, err := c.readTaskFiles(name)
	if err != nil {
		return nil, err
	}
	// Backlog.md's cleanup moves finished tasks there, and open ones still depend on them.
	var completed []backlog.File
	if dir := filepath.Join(name, "..", "completed"); isDirectory(dir) {
		if completed, err = c.readTaskFiles(dir); err != nil {
			return nil, err
		}
	}
	return backlog.JoinTasks(files, completed)
}

func (c console) readTaskFiles(dir string) ([]backlog.File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []backlog.File
	for _, entry := range slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.IsDir() || filepath.Ext(e.Name()) != ".md" }) {
		data, err := c.readInput(filepath.Join(dir, entry.Name()), backlog.MaxSize)
		if err != nil {
			return nil, err
		}
		files = append(files, backlog.File{Name: entry.Name(), Data: data})
	}
	return files, nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
