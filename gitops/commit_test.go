package gitops_test

import (
	"strconv"
	"testing"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestCommitTree(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"a.txt": "a"})
	repo.Git("config", "i18n.commitEncoding", "ISO-8859-1")
	opts := gitops.CommitOptions{
		Tree: revParse(repo, "HEAD^{tree}"), Message: "--Café\n\n# kept\n",
		Parents: []gitops.Hash{revParse(repo, "HEAD"), repo.Commit("Two", nil)},
	}
	hash := got(repo.CommitTree(t.Context(), opts))
	commit := got(repo.ReadCommit(t.Context(), hash))
	wantEqual(t, "commit", commit, gitops.Commit{
		Hash: hash, Tree: opts.Tree, Parents: opts.Parents, Message: opts.Message, Author: commit.Author, Committer: commit.Committer, Time: commit.Time,
	})
	wantEqual(t, "as git reads it", repo.Git("show", "-s", "--encoding=UTF-8", "--format=%an %ce %s %ct", string(hash)),
		"Dev dev@example.com --Café "+strconv.FormatInt(commit.Time.Unix(), 10))
	wantErrorIs(t, errorOf(repo.ReadCommit(t.Context(), opts.Tree)), gitops.ErrNotFound)
}

func TestScratchCommitsAreReproducible(t *testing.T) {
	repo := gittest.New(t, gittest.Files{"a.txt": "a"})
	opts := gitops.CommitOptions{Tree: "4b825dc642cb6eb9a060e54bf8d69288fbee4904", Message: "Scratch\n", Scratch: true}
	first := got(repo.CommitTree(t.Context(), opts))
	repo.Git("config", "commit.gpgSign", "true")
	repo.Git("config", "i18n.commitEncoding", "ISO-8859-1")
	t.Setenv("GIT_AUTHOR_NAME", "Other")
	t.Setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00+0900")
	wantEqual(t, "id", got(repo.CommitTree(t.Context(), opts)), first)
	repo.Git("branch", "scratch", string(first))
	repo.Git("fsck", "--strict")
}

func TestSignedCommit(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, nil)
	signWithSSH(t, repo)
	repo.Git("config", "commit.gpgSign", "yes")
	hash := got(repo.CommitTree(t.Context(), gitops.CommitOptions{Tree: revParse(repo, "HEAD^{tree}"), Message: "Signed\n"}))
	repo.Git("verify-commit", string(hash))
	wantEqual(t, "message", got(repo.ReadCommit(t.Context(), hash)).Message, "Signed\n")
}

func TestASigningFailureIsNamed(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{
		"gpg fails":      "[gpg]\nprogram=false",
		"no gpg":         "[gpg]\nprogram=absent",
		"no ssh key":     "[gpg]\nformat=ssh",
		"a lost ssh key": "[gpg]\nformat=ssh\n[user]\nsigningKey=/absent",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t, nil)
			gittest.Write(t, repo.CommonDir, gittest.Files{"signing": config + "\n[commit]\ngpgSign\n[tag]\ngpgSign\n"})
			repo.Git("config", "include.path", "signing")
			_, err := repo.CommitTree(t.Context(), gitops.CommitOptions{Tree: revParse(repo, "HEAD^{tree}")})
			wantMessage(t, err, "set to sign", "git config commit.gpgSign false")
			err = repo.CreateTag(t.Context(), gitops.TagOptions{Name: "v1", Target: revParse(repo, "HEAD"), Message: "One"})
			wantMessage(t, err, "set to sign", "git config tag.gpgSign false")
			wantEqual(t, "tags", repo.Git("tag"), "")
		})
	}
}

func TestReadCommitHasAuthorAndCommitter(t *testing.T) {
	repo := gittest.New(t, nil)
	repo.Git("commit", "--allow-empty", "--message", "Change", "--author", "Some One <one@example.com>")
	commit := got(repo.ReadCommit(t.Context(), revParse(repo, "HEAD")))
	wantEqual(t, "people", []string{commit.Author, commit.Committer}, []string{"Some One <one@example.com>", "Dev <dev@example.com>"})
}
