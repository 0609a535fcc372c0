package tags

import (
	"context"
	"errors"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Restore creates those of a sprint's close tags that this clone lacks, and returns their
// names. It moves no tag: the error is a sprints.Refusal that names each one in the way.
func Restore(ctx context.Context, repo *gitops.Repository, state sprints.State) (created []string, _ error) {
	var refusals []string
	for _, tag := range state.Tags {
		switch made, err := restore(ctx, repo, state.ID, tag); {
		case sprints.IsRefusal(err):
			refusals = append(refusals, err.Error())
		case err != nil:
			return created, err
		case made:
			created = append(created, tag.Name)
		}
	}
	if len(refusals) > 0 {
		return created, sprints.Refusal(strings.Join(refusals, "; "))
	}
	return created, nil
}

func restore(ctx context.Context, repo *gitops.Repository, id sprints.ID, tag sprints.CloseTag) (made bool, _ error) {
	ref := gitops.TagRef(tag.Name)
	if found, err := repo.ReadRef(ctx, ref); err != nil || found == tag.Object {
		return false, err
	}
	switch taken, err := inTheWay(ctx, repo, tag.Name); {
	case err != nil:
		return false, err
	case taken == tag.Name:
		return false, sprints.Refuse("this clone has a different tag named %s than the one that %s closed with, and it was left as it is: "+
			"rename or delete it, and run `scrum sync %[2]s`", tag.Name, id)
	case taken != "":
		return false, sprints.Refuse("the tag %s is in the way of the close tag %s: rename it, and run `scrum sync %s`", taken, tag.Name, id)
	}
	err := repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: ref, New: tag.Object})
	if errors.Is(err, gitops.ErrNotFound) {
		err = sprints.Refuse("neither this clone nor the remote has the tag %s: run `scrum sync %s` in a clone that does", tag.Name, id)
	}
	return err == nil, err
}
