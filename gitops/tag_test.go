package gitops_test

import (
	"testing"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestTags(t *testing.T) {
	t.Parallel()
	repo, ctx := gittest.New(t, nil), t.Context()
	opts := gitops.TagOptions{Name: "v1", Target: revParse(repo, "HEAD"), Message: "# Heading  \n\n\n\nCafé\n\n"}
	wantNoError(t, repo.CreateTag(ctx, opts))
	want := gitops.Tag{Hash: revParse(repo, "v1"), Target: opts.Target, Message: opts.Message}

	wantErrorIs(t, repo.CreateTag(ctx, gitops.TagOptions{Name: "v1", Target: repo.Commit("Two", nil), Message: "Again"}), gitops.ErrRefMoved)
	wantMessage(t, repo.CreateTag(ctx, gitops.TagOptions{Name: "--force", Target: opts.Target}), "not a valid tag name")
	wantEqual(t, "tag", got(repo.ReadTag(ctx, "v1")), want)

	repo.Git("tag", "light")
	wantErrorIs(t, errorOf(repo.ReadTag(ctx, "light")), gitops.ErrLightweight)
	for _, name := range []string{"main", "v1^{}", "--help", ""} {
		wantErrorIs(t, errorOf(repo.ReadTag(ctx, name)), gitops.ErrNotFound)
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
		status := func() gitops.SignatureStatus {
			tag, err := repo.ReadTag(ctx, "v1")
			wantNoError(t, err)
			signature, err := repo.CheckSignature(ctx, tag)
			wantNoError(t, err)
			return signature.Status
		}
		if got := status(); got != gitops.SignatureGood {
			t.Errorf("the signature is %s", got)
		}
		signWithSSH(t, repo)
		if got := status(); got != gitops.SignatureUnknown {
			t.Errorf("the signature of a key that is no longer trusted is %s", got)
		}
	}
}
