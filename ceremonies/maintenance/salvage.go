package maintenance

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// SavedWork is work that a sprint kept and that is not on its branch: a story
// that never landed, an agent's uncommitted files or stash, or what was on the
// branch when it was restored.
type SavedWork struct {
	Ref    gitops.Ref  `json:"ref"`
	Commit gitops.Hash `json:"commit"`
	// Branch is empty until Salvage has put the work on one.
	Branch  string `json:"branch"`
	Subject string `json:"subject"`
}

// Saved lists a sprint's saved work, leaving out what a later piece contains.
func Saved(ctx context.Context, repo *gitops.Repository, id sprints.ID) ([]SavedWork, error) {
	// A dead driver's worktrees may hold work that is on no ref yet. A live driver saves its own, and a job only reads.
	err := session.Collect(ctx, repo, id)
	if err != nil && !errors.Is(err, journal.ErrDriven) && !errors.Is(err, jobmark.ErrInJob) {
		return nil, err
	}
	state, err := inspect.State(ctx, repo, id)
	if err != nil {
		return nil, err
	}
	refs, err := repo.Refs(ctx, string(journal.SavedRef(id))+"/")
	if err != nil {
		return nil, err
	}
	// Artifacts are evidence, and no work to bring back.
	maps.DeleteFunc(refs, func(ref gitops.Ref, _ gitops.Hash) bool { return strings.HasSuffix(string(ref), pool.ArtifactsName) })

	var saved []SavedWork
	contained := map[gitops.Hash]bool{}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		unlanded, err := repo.Commits(ctx, gitops.Range{From: state.Tip, To: refs[ref]})
		if err != nil {
			return nil, err
		}
		for _, commit := range unlanded {
			if commit.Hash != refs[ref] {
				contained[commit.Hash] = true
				continue
			}
			subject, _, _ := strings.Cut(commit.Message, "\n")
			saved = append(saved, SavedWork{Ref: ref, Commit: commit.Hash, Subject: subject})
		}
	}
	return slices.DeleteFunc(saved, func(work SavedWork) bool { return contained[work.Commit] }), nil
}

// Salvage puts saved work on a branch of its own. A branch that exists is left as it is.
func Salvage(ctx context.Context, repo *gitops.Repository, id sprints.ID, work *SavedWork) error {
	name := strings.TrimPrefix(string(work.Ref), string(journal.SavedRef(id)))
	work.Branch = "salvage-" + string(id) + strings.ReplaceAll(name, "/", "-")
	err := repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: gitops.BranchRef(work.Branch), New: work.Commit})
	if errors.Is(err, gitops.ErrRefMoved) {
		return nil
	}
	return err
}
