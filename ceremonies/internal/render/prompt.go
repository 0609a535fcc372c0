package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/render/commitstyle"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
	"github.com/scrum-cli/scrum/templates/data"
)

// What a prompt shows inline, in bytes. An agent fetches the rest itself.
const (
	maxPatch = 32 << 10
	// maxVerifierPatch is maxPatch for a verifier, who runs the product and does not judge its code.
	maxVerifierPatch = 4 << 10
	maxStat          = 8 << 10
)

// Prompt gathers what an assignee needs for a task.
func (r *Renderer) Prompt(ctx context.Context, state sprints.State, assignee calls.Assignee, task templates.Task) (prompt data.Prompt, err error) {
	story := state.Story(assignee.Story)
	prompt = templates.NewPrompt(state, story, assignee.Role, task)
	// The base's conventions count, so that no story rewrites its own reviewers' instructions.
	if prompt.Conventions, err = r.conventionsFor(ctx, state.InstructionBase(), story); err != nil {
		return prompt, err
	}
	switch task {
	case templates.Verify, templates.Critique, templates.Vote, templates.VoteLean, templates.Declare:
		err = r.addStoryChange(ctx, &prompt, state, story, assignee.Role, task)
	case templates.Implement, templates.Remove:
		prompt.Commits, err = commitstyle.Find(ctx, r.Repo, state.InstructionBase())
		prompt.Commits.Squashed = state.Squashes() && story.Round().Incoming == ""
		if err == nil && task == templates.Implement {
			err = r.addRecalledWork(ctx, &prompt, story, state.Tip)
		}
	case templates.Audit:
		err = r.addSprintChange(ctx, &prompt, state)
	}
	if err != nil {
		return prompt, fmt.Errorf("prepare the prompt of the %s: %w", assignee, err)
	}
	return prompt, nil
}

// Standalone is the prompt of a call outside any sprint. Its template reads about as .Sprint.
func Standalone(ctx context.Context, repo *gitops.Repository, about sprints.Params, role roles.Role, task templates.Task) (prompt data.Prompt, err error) {
	prompt = templates.Standalone(about, role, task)
	conventions, err := readConventions(ctx, repo, about.Base)
	prompt.Conventions = conventions.For(nil)
	return prompt, err
}

// Requests lists the files that an implementer asks to change, except those that it may change already.
func Requests(story *sprints.Story) []string {
	return slices.DeleteFunc(report.Items(story.Round().Claim.Report, "DECLARE"), func(request string) bool {
		path, _, _ := strings.Cut(request, " ")
		return glob.Match(story.Design.Changes, strings.Trim(path, "`:"))
	})
}

// addRecalledWork names a recalled story's earlier work, unless that is nothing new or stayed in another clone.
func (r *Renderer) addRecalledWork(ctx context.Context, prompt *data.Prompt, story *sprints.Story, tip gitops.Hash) error {
	work := story.RecalledWork()
	if work == "" || prompt.PreviousRound != nil {
		return nil
	}
	if _, err := r.Repo.Resolve(ctx, string(work)); errors.Is(err, gitops.ErrNotFound) {
		return nil
	}
	known, err := r.Repo.IsAncestor(ctx, work, tip)
	if !known {
		prompt.RecalledWork = data.Hash(work)
	}
	return err
}

func (r *Renderer) addStoryChange(ctx context.Context, prompt *data.Prompt, state sprints.State, story *sprints.Story, role roles.Role, task templates.Task) (err error) {
	claim := story.Round().Claim
	if !story.Output.IsCode() {
		return nil
	}
	prompt.Requests = Requests(story)
	if role.Plays(roles.Verifier) {
		if prompt.Visible, err = r.changesVisible(ctx, *claim, prompt.Sprint.Config.Tests); err != nil {
			return err
		}
	}
	limit := maxPatch
	if task == templates.Verify {
		limit = maxVerifierPatch
	}
	if prompt.Change, err = r.diff(ctx, limit, claim.Base, claim.Commit); err != nil {
		return err
	}
	resolving := claim.Resolves != nil && task != templates.Declare
	if resolving {
		if prompt.Resolution, err = r.resolution(ctx, story, state.Rules.Hidden); err != nil {
			return err
		}
	}
	if task == templates.Critique {
		if err := r.addGuarded(ctx, prompt, story.ID, story.Round()); err != nil {
			return err
		}
	}
	for _, round := range slices.Backward(story.Earlier()) {
		if round.Landing != "" || round.Recalled || round.Resolution != "" || resolving && round.Overtaken() {
			break
		}
		if earlier := earlierReview(round, role); earlier != nil {
			prompt.Earlier = new(data.NewReview(*earlier))
			prompt.Since, err = r.since(ctx, limit, *round.Claim, *claim)
			return err
		}
	}
	return nil
}

// resolution compares a claim with the automatic merge of the story's reviewed commit.
// No ref holds that merge, so it is made again.
func (r *Renderer) resolution(ctx context.Context, story *sprints.Story, hidden []string) (*data.Resolution, error) {
	claim := story.Round().Claim
	merged, err := r.Repo.Merge(ctx, claim.Resolves.Reviewed, claim.Base, hidden...)
	if err != nil {
		return nil, err
	}
	diff, err := r.diff(ctx, maxPatch, merged.Tree, claim.Commit)
	reviewed, _ := story.ReviewedRound()
	return data.NewResolution(*claim.Resolves, reviewed, diff.Patch), err
}

// earlierReview is what a round's reviewers said in the role's place. That is
// another role's report where the mode of review has changed since.
func earlierReview(round sprints.Round, role roles.Role) *pipeline.Review {
	var earlier *pipeline.Review
	for _, review := range round.Reports() {
		switch {
		case review.Carried != "", !role.Plays(review.Role) && !review.Role.Plays(role):
		case earlier == nil:
			earlier = &review
		default:
			earlier.Role, earlier.Report = "panel", earlier.Report+"\n\n"+review.Report
		}
	}
	return earlier
}

// since compares two claims of a story in the files that either changed, which
// leaves out what other stories landed between them.
func (r *Renderer) since(ctx context.Context, limit int, earlier, now pipeline.Claim) (data.Diff, error) {
	var paths []string
	for _, claim := range []pipeline.Claim{earlier, now} {
		changes, err := r.Repo.Changes(ctx, claim.Base, claim.Commit)
		if err != nil {
			return data.Diff{}, err
		}
		for _, change := range changes {
			paths = append(paths, change.Path)
		}
	}
	if earlier.Base == now.Base || len(paths) > pipeline.MaxProofItems {
		paths = nil
	}
	return r.diff(ctx, limit, earlier.Commit, now.Commit, paths...)
}

func (r *Renderer) addSprintChange(ctx context.Context, prompt *data.Prompt, state sprints.State) error {
	// The journal names the product trees, but no ref holds them, so they are made again.
	from, err := product.Of(ctx, r.Repo, state, state.AuditBase())
	if err != nil {
		return err
	}
	to, err := product.Of(ctx, r.Repo, state, state.Tip)
	if err != nil {
		return err
	}
	stat, err := r.stat(ctx, gitops.PatchOptions{From: from, To: to})
	if err != nil {
		return err
	}
	prompt.Change = data.Diff{From: data.Hash(state.AuditBase()), To: data.Hash(state.Tip), Stat: stat}
	for _, story := range state.Stories.Delivered() {
		for _, round := range story.Landings() {
			if err := r.addGuarded(ctx, prompt, story.ID, round); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Renderer) addGuarded(ctx context.Context, prompt *data.Prompt, id backlog.StoryID, round sprints.Round) error {
	if round.Proof == nil {
		return nil
	}
	paths := slices.Concat(round.Proof.Declared, round.Proof.Undeclared)
	if len(paths) == 0 {
		return nil
	}
	diff, err := r.diff(ctx, maxPatch, round.Claim.Base, round.Claim.Commit, paths...)
	diff.Story, diff.Paths = string(id), paths
	prompt.Guarded = append(prompt.Guarded, diff)
	return err
}

func (r *Renderer) diff(ctx context.Context, limit int, from, to gitops.Hash, paths ...string) (data.Diff, error) {
	options := gitops.PatchOptions{From: from, To: to, Paths: paths, Limit: limit}
	patch, truncated, err := r.Repo.Patch(ctx, options)
	if err != nil || !truncated {
		return data.Diff{From: data.Hash(from), To: data.Hash(to), Patch: patch}, err
	}
	stat, err := r.stat(ctx, options)
	return data.Diff{From: data.Hash(from), To: data.Hash(to), Stat: stat}, err
}

func (r *Renderer) stat(ctx context.Context, options gitops.PatchOptions) (string, error) {
	options.Stat, options.Limit = true, maxStat
	stat, truncated, err := r.Repo.Patch(ctx, options)
	if truncated {
		stat += "\n[and more]"
	}
	return stat, err
}
