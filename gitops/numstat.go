package gitops

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// FileStat counts the lines that changed in one file.
type FileStat struct {
	// OldPath differs from Path only if the file was renamed.
	Path, OldPath  string
	Added, Removed int
	// Binary means that there are no lines to count.
	Binary bool
}

// Numstat counts the changed lines of each file between two commits or trees, with renames detected.
func (r *Repository) Numstat(ctx context.Context, from, to Hash) ([]FileStat, error) {
	var stats []FileStat
	cmd := r.diffTree(append([]string{"--numstat", "-z", "--find-renames"}, between(from, to, nil)...)...)
	err := cmd.stream(ctx, func(out *bufio.Reader) error {
		listing, err := io.ReadAll(out)
		if err == nil {
			stats, err = parseNumstat(string(listing))
		}
		return err
	})
	return stats, markNotFound(err)
}

func parseNumstat(listing string) ([]FileStat, error) {
	var stats []FileStat
	for listing != "" {
		var record string
		record, listing, _ = strings.Cut(listing, "\x00")
		fields := strings.SplitN(record, "\t", 3)
		if len(fields) != 3 {
			return nil, fmt.Errorf("invalid line in a diffstat: %.80q", record)
		}
		stat := FileStat{Path: fields[2], OldPath: fields[2], Binary: fields[0] == "-"}
		stat.Added, _ = strconv.Atoi(fields[0])
		stat.Removed, _ = strconv.Atoi(fields[1])
		// A rename has no path in its record, and its two paths follow.
		if stat.Path == "" {
			stat.OldPath, listing, _ = strings.Cut(listing, "\x00")
			stat.Path, listing, _ = strings.Cut(listing, "\x00")
		}
		stats = append(stats, stat)
	}
	return stats, nil
}
