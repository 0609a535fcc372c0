package gitops_test

import (
	"testing"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/gittest"
)

func TestTags(t *testing.T) {
	t.Parallel()
	repo, ctx := gittest.New(t, nil), t.Context()
	opts := gitops.TagOptions{Name: "v1", Target: revParse(repo, "HEAD"), Message: "# Heading  \n\n\n\nCafé\n\n"}
	wantNoError(t, repo.CreateTag(ctx, opts))
	want := gitops.Tag{Hash: revParse(repo, "v1"), Target: opts.Target, Message: opts.Message}

	wantErrorIs(t, repo.CreateTag(ctx, gitops.TagOptions{Name: "v1", Target: repo.Commit("Two", nil), Message: "Again"}), gitops.ErrRefMoved)
	wantSentence(t, repo.CreateTag(ctx, gitops.TagOptions{Name: "--force", Target: opts.Target}), "not a valid tag name")
	wantEqual(t, "tag", got(repo.ReadTag(ctx, "v1")), want)
	wantSentence(t, repo.VerifyTag(ctx, "v1"), "no signature")

	repo.Git("tag", "light")
	wantErrorIs(t, errorOf(repo.ReadTag(ctx, "light")), gitops.ErrLightweight)
	for _, name := range []string{"main", "v1^{}", "--help", ""} {
		wantErrorIs(t, repo.VerifyTag(ctx, name), gitops.ErrNotFound)
	}
}

func TestSignedTags(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"tag.gpgSign", "tag.forceSignAnnotated"} {
		repo, ctx := gittest.New(t, nil), t.Context()
		signWithSSH(t, repo)
		repo.Git("config", setting, "true")
		wantNoError(t, repo.CreateTag(ctx, gitops.TagOptions{Name: "v1", Target: revParse(repo, "HEAD"), Message: "No newline"}))
		wantEqual(t, setting, got(repo.ReadTag(ctx, "v1")),
			gitops.Tag{Hash: revParse(repo, "v1"), Target: revParse(repo, "HEAD"), Message: "No newline\n", Signed: true})
		wantNoError(t, repo.VerifyTag(ctx, "v1"))

		signWithSSH(t, repo)
		if repo.VerifyTag(ctx, "v1") == nil {
			t.Error("a tag by a key that is no longer trusted verifies")
		}
	}
}
