package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

var docFiles = []string{"*.md", "*.mdx", "*.rst", "*.adoc", "README*", "docs/**", "doc/**", "man/**"}

// maxDocs bounds the documentation files that a claim lists.
const maxDocs = 10

// describeClaim describes a commit against its lane's base. The claim has no Base
// where the commit shares no history with the sprint.
func (l *Lane) describeClaim(ctx context.Context, round sprints.Round, tip gitops.Hash) (claim pipeline.Claim, changes []gitops.Change, err error) {
	commit := round.Head
	claim.Commit = commit
	if claim.Product, err = product.Of(ctx, l.Repo, l.Journal.State(), commit); err != nil {
		return claim, nil, err
	}
	claim.Base, err = l.Repo.MergeBase(ctx, commit, tip)
	if errors.Is(err, gitops.ErrNotFound) {
		return claim, nil, nil
	} else if err != nil {
		return claim, nil, err
	}
	if err := l.excludeIncoming(ctx, &claim, round.Incoming); err != nil {
		return claim, nil, err
	}
	changes, err = l.Repo.Changes(ctx, claim.Base, commit)
	for _, change := range changes {
		if glob.Match(docFiles, change.Path) && len(claim.Docs) < maxDocs {
			claim.Docs = append(claim.Docs, l.Secrets.Redact(change.Path))
		}
	}
	return claim, changes, err
}

// nameTests gives a claim the tests of its story's criteria.
func (l *Lane) nameTests(story *sprints.Story, claim *pipeline.Claim) {
	if story.Round().Removal {
		return
	}
	// Reading undoes Markdown's escapes, which can hide a secret from the report's own redaction.
	redact := func(test pipeline.NamedTest) pipeline.NamedTest {
		return pipeline.NamedTest{Criterion: test.Criterion, Test: l.Secrets.Redact(test.Test)}
	}
	criteria := sprints.CriterionIDs(story)
	naming := report.Tests(claim.Report, criteria)
	claim.Tests = immutable.Map(naming.Over(story.StandingTests(), criteria), redact)
	claim.IgnoredTests = immutable.Map(naming.Ignored, redact)
}

// excludeIncoming moves a claim's base past the commit that its round had to merge,
// if it did, so that others' work is not judged as the story's.
func (l *Lane) excludeIncoming(ctx context.Context, claim *pipeline.Claim, incoming gitops.Hash) error {
	if incoming == "" {
		return nil
	}
	if merged, err := l.Repo.IsAncestor(ctx, incoming, claim.Commit); err != nil || !merged {
		return err
	}
	merged, err := l.Repo.Merge(ctx, claim.Base, incoming, l.Journal.State().Rules.Hidden...)
	if err != nil {
		return err
	}
	claim.Shared, claim.Conflicts = claim.Base, merged.Conflicts
	claim.Base, err = l.Repo.CommitTree(ctx, gitops.CommitOptions{
		Tree: merged.Tree, Parents: []gitops.Hash{claim.Shared, incoming}, Message: "The merge as git leaves it\n", Scratch: true,
	})
	return err
}

// refusal returns why a DONE is rejected before any check runs. Its Reason is
// empty if it is not, and the claim then has its Message.
func (l *Lane) refusal(ctx context.Context, story *sprints.Story, answer caller.Report, claim *pipeline.Claim, changes []gitops.Change) (r pipeline.Rejection, err error) {
	state := l.Journal.State()
	r.Step = pipeline.StepClaim
	if r.Reason, err = l.fault(ctx, story, answer, *claim, changes); err != nil || r.Reason != "" {
		return r, err
	}
	if r.Reason, err = l.leaks(ctx, *claim, state.Config.Secrets); err != nil || r.Reason != "" {
		r.Secret = true
		return r, err
	}
	if r.Reason, err = l.commitMessages(ctx, state, *claim); err != nil || r.Reason != "" {
		return r, err
	}
	if r.Reason, err = l.foreignCommits(ctx, state, *claim); err != nil || r.Reason != "" {
		return r, err
	}
	if r.Reason, err = l.prover(story).CheckProtected(ctx, proofStory(story, *claim)); err != nil || r.Reason != "" {
		return r, err
	}
	return l.passMessages(ctx, story, claim)
}

// fault says how the branch or the report falls short of a DONE, or "".
func (l *Lane) fault(ctx context.Context, story *sprints.Story, answer caller.Report, claim pipeline.Claim, changes []gitops.Change) (string, error) {
	state := l.Journal.State()
	_, sanitizer := state.Config.Checks.Named(config.SanitizerCheck)
	malformed := report.CheckClaim(answer.Line, report.ClaimRules{Sanitizer: sanitizer, KnownFailures: len(state.KnownFailures) > 0})
	idle := len(changes) == 0 && story.Incoming == ""
	switch {
	case claim.Base == "":
		return fmt.Sprintf("DONE was refused: the story's branch shares no history with the sprint. Put the work on top of %s.", state.Branch), nil
	case story.Incoming != "" && claim.Shared == "":
		return fmt.Sprintf("DONE was refused: the story's branch does not have the commit that it is to merge.\n\nRun `git merge %s`, and commit the result.", story.Incoming) + notes(story), nil
	case idle && story.Round().Draft != "":
		return "DONE was refused: the work was never committed.\n\nIt is back in the worktree. Commit it with `git add` and `git commit`." + notes(story), nil
	case idle:
		return "DONE was refused: the story's branch has no commit that changes anything.\n\nCommit the work in the worktree that you are started in, on the branch that is checked out there." + notes(story), nil
	case malformed != nil && !story.Round().ByUser:
		return fmt.Sprintf("DONE was refused: %s.\n\nRun the checks afresh, and report what they really print.", strings.TrimSuffix(malformed.Error(), ".")), nil
	}
	if nested, err := l.nestedCheckouts(ctx, claim, changes); err != nil {
		return "", err
	} else if nested != "" {
		return nested + notes(story), nil
	}
	return l.undoneWork(ctx, story, claim)
}

// notes returns the round's notes, which often say why nothing was committed: a hook
// failed, or the CLI refused the command.
func notes(story *sprints.Story) string {
	return strings.Join(append([]string{""}, story.Round().Notes...), "\n\n")
}

// nestedCheckouts refuses a link to a repository that is not a submodule. A clone would
// have an empty directory in its place.
func (l *Lane) nestedCheckouts(ctx context.Context, claim pipeline.Claim, changes []gitops.Change) (string, error) {
	var paths []string
	for _, change := range changes {
		if change.New.Mode == gitops.Submodule && change.Old.Mode != gitops.Submodule {
			paths = append(paths, change.Path)
		}
	}
	if len(paths) == 0 {
		return "", nil
	}
	declared, err := l.Repo.SubmodulePaths(ctx, claim.Commit)
	paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(declared, path) })
	if err != nil || len(paths) == 0 {
		return "", err
	}
	return "DONE was refused: the commit has a link to a nested git repository, and none of its files, at " + strings.Join(paths, ", ") + ".\n\n" +
		"Take the link out with `git rm --cached`. If the files belong to the story, add them without their .git directory. " +
		"If it is a dependency, use `git submodule add`.", nil
}

func (l *Lane) leaks(ctx context.Context, claim pipeline.Claim, config config.Secrets) (string, error) {
	leaks, err := l.Secrets.Committed(ctx, l.Repo, claim.Base, claim.Commit, config.Allow)
	if err != nil || len(leaks) == 0 {
		return "", err
	}
	var text strings.Builder
	text.WriteString("DONE was refused: the story's commits hold what looks like a secret.\n\n")
	for _, leak := range leaks {
		fmt.Fprintf(&text, "- %s\n", leak)
	}
	fmt.Fprintf(&text, "\nEvery commit is kept, so a later one that deletes the secret is not enough. Run `git reset --soft %s`, take it out, "+
		"and commit again. Read real values from the environment, and use plainly fake ones in tests. "+
		"If it is no secret, the user has to list it under secrets.allow, and an implementer reports BLOCKED to say so.", claim.Base.Short())
	return text.String(), nil
}

// commitMessages refuses a commit message that names a directory of this machine, or
// with which GitHub would close an issue that the user did not name.
func (l *Lane) commitMessages(ctx context.Context, state sprints.State, claim pipeline.Claim) (string, error) {
	commits, err := l.Repo.Commits(ctx, gitops.Range{From: claim.Base, To: claim.Commit})
	paths := l.Journal.Paths()
	named := append(github.ClosesIssues(state.Goal), fmt.Sprintf("#%d", state.Issue))
	for _, commit := range commits {
		if paths.Shorten(commit.Message) != commit.Message {
			return fmt.Sprintf("DONE was refused: the message of %s names a directory of this machine, and would publish it.\n\n"+
				"Reword it, with paths from the top of the project.", commit.Hash.Short()), nil
		}
		for _, issue := range github.ClosesIssues(commit.Message) {
			if state.Delivery.On() && !slices.Contains(named, issue) {
				return fmt.Sprintf("DONE was refused: the message of %s would make GitHub close the issue %s.\n\n"+
					"Reword it, without a word such as \"fixes\" before the issue's number.", commit.Hash.Short(), issue), nil
			}
		}
	}
	return "", err
}

// undoneWork refuses a claim that took in the sprint branch and dropped what had
// landed there, as `git merge -s ours` and `git reset --soft` do. The checks
// notice that only where the dropped work has a test that the story kept.
func (l *Lane) undoneWork(ctx context.Context, story *sprints.Story, claim pipeline.Claim) (string, error) {
	if story.Round().Removal {
		return "", nil
	}
	state := l.Journal.State()
	if story.MergingBase() {
		if story.Round().ByUser {
			// How a conflict with the base is settled is the user's to say.
			return "", nil
		}
		if reason, err := l.undoneSince(ctx, sprints.FollowedBranch(state), story.MergesBase, claim, nil); err != nil || reason != "" {
			return reason, err
		}
	}
	return l.undoneSince(ctx, state.Branch, cmp.Or(claim.Shared, claim.Base), claim, earlierClaims(story))
}

// undoneSince is undoneWork for one branch, which the claim took in at base.
func (l *Lane) undoneSince(ctx context.Context, branch string, base gitops.Hash, claim pipeline.Claim, earlier []gitops.Hash) (string, error) {
	paths, err := product.Undone(ctx, l.Repo, base, claim.Commit, earlier)
	if err != nil || len(paths) == 0 {
		return "", err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "DONE was refused: in taking in %s, the story undid work that had landed there.\n\n", branch)
	for _, path := range paths {
		fmt.Fprintf(&text, "- %s\n", path)
	}
	fmt.Fprintf(&text, "\n`git diff %s HEAD` shows all of it. Put those changes back beside the story's own, and commit. "+
		"If the story has to replace one of them, do that in a further commit, whose message says why.", base.Short())
	return text.String(), nil
}

// earlierClaims returns the commits that the current round's work has grown from.
func earlierClaims(story *sprints.Story) []gitops.Hash {
	commits := slices.Clone(story.Round().EarlierHeads)
	for _, round := range slices.Backward(story.Rounds[:len(story.Rounds)-1]) {
		if round.Landing != "" || round.Recalled {
			break
		}
		commits = append(commits, round.Head)
	}
	return commits
}
