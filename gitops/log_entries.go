package gitops

import (
	"bufio"
	"bytes"
	"context"
	"os"
	"strings"
)

// manyEntries is where Read starts a git that lists the rest: asking for that
// many one by one takes about as long as the start.
const manyEntries = 200

type logEntry struct {
	before  Hash
	payload []byte
}

// logEntries are entries that were read in bulk. They only save time: whatever
// they lack, for whatever reason, is asked for singly.
type logEntries map[Hash]logEntry

// ReadAhead has one git list the entries of many logs, for the next Read of each.
func (r *Repository) ReadAhead(ctx context.Context, logs []*Log) {
	refs := make([]string, len(logs))
	for i, log := range logs {
		refs[i] = string(log.ref)
	}
	entries := r.listEntries(ctx, refs)
	for _, log := range logs {
		log.ahead.Store(entries)
	}
}

func (r *Repository) listEntries(ctx context.Context, revisions []string) *logEntries {
	cmd := r.git("rev-list", "--first-parent", "--encoding=none", "--no-commit-header", "--format=%H %P%n%B%x00", "--ignore-missing", "--stdin")
	cmd.env = []string{"GIT_GRAFT_FILE=" + os.DevNull, "GIT_FLUSH=0"}
	cmd.stdin = strings.NewReader(strings.Join(revisions, "\n") + "\n")
	entries := logEntries{}
	_ = cmd.stream(ctx, func(out *bufio.Reader) error {
		for {
			record, err := out.ReadBytes(0)
			if err != nil {
				return err
			}
			header, payload, _ := bytes.Cut(bytes.TrimPrefix(record[:len(record)-1], []byte("\n")), []byte("\n"))
			// One without a parent may be only the edge of a shallow clone.
			if hashes := splitHashes(string(header)); len(hashes) > 1 {
				entries[hashes[0]] = logEntry{before: hashes[1], payload: payload}
			}
		}
	})
	return &entries
}

func (l *Log) entry(ctx context.Context, ahead *logEntries, at Hash) (logEntry, error) {
	if ahead != nil {
		if entry, ok := (*ahead)[at]; ok {
			return entry, nil
		}
	}
	commit, err := l.repo.ReadCommit(ctx, at)
	entry := logEntry{payload: []byte(commit.Message)}
	if len(commit.Parents) > 0 {
		entry.before = commit.Parents[0]
	}
	return entry, err
}
