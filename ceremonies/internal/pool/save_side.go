package pool

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/scrum-cli/scrum/gitops"
)

// NestedPrefix starts the saved name of work in a submodule or another nested
// repository. Such a commit has that repository's history, and not the project's.
const NestedPrefix = "nested-"

// saveSideWork keeps the agent's stashes and its other branches, which would go with its repository.
func (s *saving) saveSideWork(ctx context.Context, work gitops.Work) error {
	for i, stash := range work.Stashes {
		s.note("The agent stashed changes; `git stash apply %s` brings them back.", s.pin(fmt.Sprintf("stash-%d", i+1), stash))
	}
	saved := 0
	for _, name := range slices.Sorted(maps.Keys(work.Branches)) {
		if name == work.Head.Branch {
			continue // what is at HEAD is saved with the files
		}
		merged, err := s.Repo.IsAncestor(ctx, work.Branches[name], s.Result.Commit)
		if err != nil {
			return err
		} else if !merged {
			saved++
			s.note("What the agent left on the branch %s does not count, and is saved at %s.", name, s.pin(fmt.Sprintf("branch-%d", saved), work.Branches[name]))
		}
	}
	return nil
}

func (s *saving) saveNested(nested []gitops.NestedWork) {
	for i, work := range nested {
		if work.Err != nil {
			s.note("The work inside %s could not be saved: %v.", work.Path, work.Err)
			continue
		}
		name := NestedPrefix + strconv.Itoa(i+1)
		ref, where := s.savedRef(s.open.ID, name), ""
		if s.Worker != nil {
			ref = gitops.Ref(fmt.Sprintf("%s/%s/%s", s.Worker.Nested, s.open.ID, name))
			where = " on the worker " + s.Worker.Name
		}
		s.pins = append(s.pins, gitops.RefUpdate{Ref: ref, New: work.Commit, Force: true})
		s.note("%s is a repository of its own, so the work inside it is no part of the story's commits. It is saved at %s%s, which that repository can fetch from this one.", work.Path, ref, where)
	}
}
