package ceremonies

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// seal writes the close commit, which holds the manifest.
func (d *driver) seal(ctx context.Context) error {
	if err := d.noticeDrift(ctx); err != nil {
		return err
	}
	return d.queue.Seal(ctx)
}

// deliver takes the next step on the sprint's pull request.
func (d *driver) deliver(ctx context.Context) error {
	if err := d.queue.Sync(ctx); err != nil {
		return err
	}
	return d.pulls.Attend(ctx, "")
}

// reviewPull reviews a pull request, and posts or previews the result.
func (d *driver) reviewPull(ctx context.Context) error {
	state := d.Journal.State()
	story := state.Stories[0]
	round, err := d.lane.Survey(ctx, story, d.pulls.ChecksOf)
	if err != nil {
		return err
	}
	review, err := d.pulls.Compose(round)
	if err != nil {
		return err
	}
	if d.watcher.Preview != nil {
		d.watcher.Preview(pullrequest.Preview(review))
		return &sprints.Stop{Cause: sprints.CausePaused, Detail: "Nothing was posted. Resuming posts this review, and calls no agent again."}
	}
	return d.pulls.Post(ctx, review, round.Outcome())
}

// close records the close, after creating the annotated tag if one is needed.
func (d *driver) close(ctx context.Context, needsTag bool) error {
	state := d.Journal.State()
	if err := d.queue.Sync(ctx); err != nil {
		return err
	}
	if !needsTag {
		return d.Journal.Record(ctx, sprints.Closed{Tag: state.Tag().Object})
	}
	tag, err := d.ownTag(ctx)
	if err != nil {
		return err
	}
	if tag == "" {
		if tag, err = d.createTag(ctx, state); err != nil {
			return err
		}
	}
	return d.Journal.Record(ctx, sprints.Closed{Tag: tag})
}

// createTag puts the annotated tag on the close commit, and returns the tag's object.
func (d *driver) createTag(ctx context.Context, state sprints.State) (gitops.Hash, error) {
	message, err := d.tagMessage(ctx, state)
	if err != nil {
		return "", err
	}
	if err := d.Repo.CreateTag(ctx, gitops.TagOptions{Name: sprints.NextTag(state), Target: state.CloseCommit, Message: message}); err != nil {
		return "", err
	}
	return d.Repo.ReadRef(ctx, gitops.TagRef(sprints.NextTag(state)))
}

// tagMessage depends on the close commit alone, so it is the same after a crash.
func (d *driver) tagMessage(ctx context.Context, state sprints.State) (string, error) {
	manifest, digest, err := tags.Read(ctx, d.Repo, state.CloseCommit, state.ID.Dir())
	if err != nil {
		return "", err
	}
	title := d.Journal.Paths().Shorten(cmp.Or(manifest.Title, manifest.Goal))
	// No line starts with the user's words, so they cannot pass for a trailer or a signature.
	return fmt.Sprintf("Close %s: %s\n\n%s", manifest.Sprint, templates.Line(title), manifest.Trailers(digest)), nil
}

// ownTag returns the close tag if a driver made it before it died. Any other
// tag of that name is set aside.
func (d *driver) ownTag(ctx context.Context) (gitops.Hash, error) {
	state := d.Journal.State()
	ref := gitops.TagRef(sprints.NextTag(state))
	found, err := d.Repo.ReadRef(ctx, ref)
	if err != nil || found == "" {
		return found, err
	}
	if own, err := d.isOwnTag(ctx, state); err != nil || own {
		return found, err
	}
	kept := journal.Ref(state.ID, "foreign", "tag-"+found.Short())
	if err := d.Repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: kept, New: found, Force: true}, gitops.RefUpdate{Ref: ref, Old: found}); err != nil {
		return "", err
	}
	text := fmt.Sprintf("Something other than scrum made the tag %s before the sprint had closed. It was moved to %s.", sprints.NextTag(state), kept)
	return "", d.Journal.Record(ctx, sprints.Noticed{Text: text})
}

func (d *driver) isOwnTag(ctx context.Context, state sprints.State) (bool, error) {
	if !state.Sealed() {
		return false, nil
	}
	tag, err := d.Repo.ReadTag(ctx, sprints.NextTag(state))
	if errors.Is(err, gitops.ErrLightweight) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	message, err := d.tagMessage(ctx, state)
	return tag.Target == state.CloseCommit && tag.Message == message, err
}
