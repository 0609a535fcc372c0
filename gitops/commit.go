package gitops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/object"
)

// Commit is a commit as it is stored. At the edge of a shallow clone, Parents
// names commits that are not there.
type Commit struct {
	Hash, Tree Hash
	Parents    []Hash
	Message    string
	// Time is when it was committed.
	Time time.Time
}

// ReadCommit returns a commit, or ErrNotFound.
func (r *Repository) ReadCommit(ctx context.Context, hash Hash) (Commit, error) {
	var stored object.Commit
	if err := r.objects.decode(ctx, string(hash), &stored); err != nil {
		return Commit{}, err
	}
	commit := Commit{Hash: hashOf(stored.Hash), Tree: hashOf(stored.TreeHash), Message: stored.Message, Time: stored.Committer.When}
	for _, parent := range stored.ParentHashes {
		commit.Parents = append(commit.Parents, hashOf(parent))
	}
	return commit, nil
}

// CommitOptions describes a commit to make.
type CommitOptions struct {
	Tree    Hash
	Parents []Hash
	Message string
	// Scratch makes an unsigned commit with a fixed identity and date, so that
	// the same input always gives the same id.
	Scratch bool
}

// The program's own identity, for commits that are not the user's work.
const (
	programName  = "scrum"
	programEmail = "scrum@localhost"
	scratchDate  = "@946684800 +0000"
)

var scratchIdentity = []string{
	"GIT_AUTHOR_NAME=" + programName, "GIT_AUTHOR_EMAIL=" + programEmail, "GIT_AUTHOR_DATE=" + scratchDate,
	"GIT_COMMITTER_NAME=" + programName, "GIT_COMMITTER_EMAIL=" + programEmail, "GIT_COMMITTER_DATE=" + scratchDate,
}

// CommitTree makes a commit under the user's identity, signed if commit.gpgSign
// is set. It runs no hook and moves no ref.
func (r *Repository) CommitTree(ctx context.Context, opts CommitOptions) (Hash, error) {
	cmd := r.git("commit-tree")
	cmd.config = []string{"i18n.commitEncoding=UTF-8"}
	cmd.stdin = strings.NewReader(opts.Message)
	if opts.Scratch {
		cmd.env = scratchIdentity
	} else if sign, err := r.configBool(ctx, "commit.gpgSign"); err != nil {
		return "", err
	} else if sign {
		// Unlike `git commit`, commit-tree does not read the setting.
		cmd.args = append(cmd.args, "--gpg-sign")
	}
	for _, parent := range opts.Parents {
		cmd.args = append(cmd.args, "-p", string(parent))
	}
	cmd.args = append(cmd.args, "--end-of-options", string(opts.Tree))
	if opts.Tree == emptyTree {
		if err := r.git("mktree").run(ctx); err != nil {
			return "", err
		}
	}
	hash, err := cmd.text(ctx)
	if slices.Contains(cmd.args, "--gpg-sign") && complained(err, "sign", "gpg", "key", "ssh") {
		return "", signingError(err, "commit.gpgSign")
	}
	return Hash(hash), markNotFound(err)
}

func (r *Repository) configBool(ctx context.Context, key string) (bool, error) {
	value, err := r.git("config", "--type=bool", "--default=false", "--get", key).text(ctx)
	return value == "true", err
}

func signingError(err error, setting string) error {
	return fmt.Errorf("git is set to sign and could not (%s): check user.signingKey and unlock that key in gpg-agent or ssh-agent, "+
		"or run `git config %s false`", complaint(err), setting)
}
