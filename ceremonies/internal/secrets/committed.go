package secrets

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/glob"
)

// maxPassage is how much text is gathered before it is searched.
const maxPassage = 1 << 20

// Leak says where a commit adds a secret, and never what the secret is.
type Leak struct {
	// Path is empty for the commit itself. Line is 0 for the file's name, or for the commit's author and committer.
	Name, Path string
	Line       int
	Commit     gitops.Hash
}

// String says where the secret is.
func (l Leak) String() string {
	switch {
	case l.Path == "" && l.Line == 0:
		return fmt.Sprintf("%s in the author or committer of commit %s", l.Name, l.Commit.Short())
	case l.Path == "":
		return fmt.Sprintf("%s in the message of commit %s", l.Name, l.Commit.Short())
	case l.Line == 0:
		return fmt.Sprintf("%s in the name of the file %s", l.Name, l.Path)
	default:
		return fmt.Sprintf("%s at %s:%d in commit %s", l.Name, l.Path, l.Line, l.Commit.Short())
	}
}

// Committed returns the secrets that the commits in base..commit add to files
// and their names, or hold in their messages, authors or committers. One that a
// later commit removes still counts, since the close tag holds the history. One that base's
// tree already holds does not, nor one whose file, value or name is in allow.
func (s *Set) Committed(ctx context.Context, repo *gitops.Repository, base, commit gitops.Hash, allow []string) ([]Leak, error) {
	search := leakSearch{set: s, allow: allow}
	commits, err := repo.AddedLines(ctx, gitops.Range{From: base, To: commit}, search.add)
	if err != nil {
		return nil, fmt.Errorf("look for secrets in the added lines: %w", err)
	}
	for _, hash := range commits {
		c, err := repo.ReadCommit(ctx, hash)
		if err != nil {
			return nil, fmt.Errorf("look for secrets in the commit messages: %w", err)
		}
		search.add(c.Hash, "", 0, c.Author+" "+c.Committer)
		search.add(c.Hash, "", 1, c.Message)
	}
	changes, err := repo.Changes(ctx, base, commit)
	if err != nil {
		return nil, fmt.Errorf("look for secrets in the names of files: %w", err)
	}
	for _, change := range changes {
		if change.Added() {
			search.flush()
			search.add(commit, change.Path, 0, change.Path)
		}
	}
	search.flush()

	known, err := repo.Grep(ctx, base, slices.Compact(slices.Sorted(slices.Values(search.samples))))
	if err != nil {
		return nil, fmt.Errorf("look for secrets in the base: %w", err)
	}
	leaks, err := unencrypted(ctx, repo, commits, allow)
	if err != nil {
		return nil, fmt.Errorf("look for files that are not encrypted: %w", err)
	}
	for i, leak := range search.leaks {
		if !slices.Contains(known, search.samples[i]) {
			leaks = append(leaks, leak)
		}
	}
	return slices.Compact(leaks), nil
}

// leakSearch gathers adjacent lines into passages, since no single line shows
// that it is part of a private key.
type leakSearch struct {
	set   *Set
	allow []string

	passage strings.Builder
	// start is the place of the passage's first line, and next of the line
	// that would continue it.
	start, next Leak

	leaks []Leak
	// samples holds the secret of each leak.
	samples []string
}

func (ls *leakSearch) add(commit gitops.Hash, path string, line int, text string) {
	at := Leak{Path: path, Line: line, Commit: commit}
	if at != ls.next || ls.passage.Len() > maxPassage {
		ls.flush()
		ls.start = at
	}
	ls.passage.WriteString(text + "\n")
	ls.next = Leak{Path: path, Line: line + 1, Commit: commit}
}

func (ls *leakSearch) flush() {
	text, leak := ls.passage.String(), ls.start
	ls.passage.Reset()
	if leak.Path != "" && glob.Match(ls.allow, leak.Path) {
		return
	}
	counted := 0
	for _, found := range ls.set.Spans(text) {
		if isExample(found) || slices.Contains(ls.allow, found.Name) || slices.Contains(ls.allow, found.Sample) {
			continue
		}
		leak.Line += strings.Count(text[counted:found.Start], "\n")
		counted = found.Start
		leak.Name, leak.Path = found.Name, ls.set.Redact(leak.Path)
		ls.leaks, ls.samples = append(ls.leaks, leak), append(ls.samples, strings.Clone(found.Sample))
	}
}
