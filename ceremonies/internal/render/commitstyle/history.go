package commitstyle

import (
	"context"
	"errors"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/text"
)

const (
	maxSubjects = 6
	// maxSubject is in characters.
	maxSubject = 100
	// maxVisited bounds the search in a history that is mostly merges and bots.
	maxVisited = 100
)

var (
	botAuthor = lazy.Regexp(`(?i)\[bot\]|[ _<-]bot[ @]|^(dependabot|renovate|greenkeeper|github[ -]actions|semantic-release|scrum <)`)
	// generatedSubject is one that git or a release tool wrote, or scrum for its record.
	generatedSubject = lazy.Regexp(`^(Merge |Revert "|fixup! |squash! |amend! |v?\d+\.\d+\.\d+\S*$)|\bsprint-\d`)
)

// recentSubjects returns the newest subjects that people wrote. It starts no process.
func recentSubjects(ctx context.Context, repo *gitops.Repository, base gitops.Hash) ([]string, error) {
	var subjects []string
	walk := newestFirst{repo: repo, seen: map[gitops.Hash]bool{}}
	err := walk.add(ctx, base)
	for err == nil && len(walk.queue) > 0 && len(subjects) < maxSubjects && len(walk.seen) <= maxVisited {
		commit := walk.queue[0]
		walk.queue = walk.queue[1:]
		if subject := exampleSubject(commit); subject != "" && !slices.Contains(subjects, subject) {
			subjects = append(subjects, subject)
		}
		err = walk.add(ctx, commit.Parents...)
	}
	return subjects, err
}

// exampleSubject is "" for a commit that shows no convention, such as a merge or a project's first.
func exampleSubject(commit gitops.Commit) string {
	subject := commit.Subject()
	if len(commit.Parents) != 1 || botAuthor().MatchString(commit.Author) || generatedSubject().MatchString(subject) {
		return ""
	}
	return text.Clip(subject, maxSubject)
}

// newestFirst orders the commits that a walk has yet to visit.
type newestFirst struct {
	repo  *gitops.Repository
	seen  map[gitops.Hash]bool
	queue []gitops.Commit
}

func (w *newestFirst) add(ctx context.Context, hashes ...gitops.Hash) error {
	for _, hash := range hashes {
		if w.seen[hash] {
			continue
		}
		w.seen[hash] = true
		commit, err := w.repo.ReadCommit(ctx, hash)
		if errors.Is(err, gitops.ErrNotFound) {
			continue // the edge of a shallow clone
		} else if err != nil {
			return err
		}
		w.queue = append(w.queue, commit)
	}
	slices.SortStableFunc(w.queue, func(a, b gitops.Commit) int { return b.Time.Compare(a.Time) })
	return nil
}
