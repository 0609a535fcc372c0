package render

import (
	"os"
	"path/filepath"
	"strings"
)

// WithoutHome keeps the user's name out of a path that is committed.
func WithoutHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil {
		if rest, inside := strings.CutPrefix(path, filepath.Clean(home)+"/"); inside {
			return "~/" + rest
		}
	}
	return path
}
