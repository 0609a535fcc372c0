package gitops

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/scrum-cli/scrum/internal/advice"
)

// Commit is a commit as it is stored. At the edge of a shallow clone, Parents
// names commits that are not there.
type Commit struct {
	Hash, Tree Hash
	Parents    []Hash
	Message    string
	// Author and Committer each read "Name <address>".
	Author, Committer string
	// Time is when it was committed.
	Time time.Time
}

// IsScratch reports whether scrum made the commit under its own identity.
func (c Commit) IsScratch() bool { return c.Author == scrumName+" <"+scrumEmail+">" }

// Subject is the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(strings.TrimSpace(c.Message), "\n")
	return subject
}

// ReadCommit returns a commit, or ErrNotFound.
func (r *Repository) ReadCommit(ctx context.Context, hash Hash) (Commit, error) {
	return decode(ctx, r.objects, hash, plumbing.CommitObject, parseCommit)
}

// CommitOptions describes a commit to make.
type CommitOptions struct {
	Tree    Hash
	Parents []Hash
	Message string
	// Scratch makes an unsigned commit with a fixed identity and date, so that
	// the same input always gives the same id.
	Scratch bool
	// Time, if set, replaces the fixed date of a Scratch commit.
	Time time.Time
	// Author, if set, reads "Name <address>" and replaces the user as the author.
	Author string
}

// scrum's own identity, for commits that are not the user's work.
const (
	scrumName  = "scrum"
	scrumEmail = "scrum@localhost"
)

var scratchDate = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// scrumCommit encodes a commit with scrum's identity. That needs no process, and
// commit-tree would re-encode a message that it does not recognize as UTF-8.
func scrumCommit(tree Hash, parents []Hash, at time.Time, message []byte) *plumbing.MemoryObject {
	commit := fmt.Appendf(nil, "tree %s\n", tree)
	for _, parent := range parents {
		commit = fmt.Appendf(commit, "parent %s\n", parent)
	}
	identity := fmt.Sprintf("%s <%s> %d +0000", scrumName, scrumEmail, at.Unix())
	return memoryObject(plumbing.CommitObject, fmt.Appendf(commit, "author %s\ncommitter %s\n\n%s", identity, identity, message))
}

// CommitTree makes a commit under the user's identity, signed if commit.gpgSign
// is set. It runs no hook and moves no ref.
func (r *Repository) CommitTree(ctx context.Context, opts CommitOptions) (Hash, error) {
	if opts.Tree == emptyTree {
		if err := r.git("mktree").run(ctx); err != nil {
			return "", err
		}
	}
	if opts.Scratch {
		return r.commitAsScrum(ctx, opts, cmp.Or(opts.Time, scratchDate))
	}
	cmd := r.git("commit-tree")
	cmd.config = []string{"i18n.commitEncoding=UTF-8"}
	cmd.stdin = strings.NewReader(opts.Message)
	if name, address, found := strings.Cut(opts.Author, " <"); found && name != "" {
		cmd.env = append(cmd.env, "GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+strings.TrimSuffix(address, ">"))
	}
	// Unlike `git commit`, commit-tree does not read the setting.
	sign, err := r.configBool(ctx, "commit.gpgSign")
	if err != nil {
		return "", err
	} else if sign {
		cmd.args = append(cmd.args, "--gpg-sign")
	}
	for _, parent := range opts.Parents {
		cmd.args = append(cmd.args, "-p", string(parent))
	}
	cmd.args = append(cmd.args, "--end-of-options", string(opts.Tree))
	hash, err := cmd.text(ctx)
	if sign && stderrHas(err, "sign", "gpg", "key", "ssh") {
		return "", signingError(err, "commit.gpgSign")
	}
	return Hash(hash), markNotFound(err)
}

func (r *Repository) commitAsScrum(ctx context.Context, opts CommitOptions, at time.Time) (Hash, error) {
	tree, err := r.rootEntry(ctx, opts.Tree)
	if err != nil {
		return "", err
	}
	var parents []Hash
	for _, name := range opts.Parents {
		parent, err := r.Resolve(ctx, string(name))
		if err != nil {
			return "", err
		}
		if !slices.Contains(parents, parent) {
			parents = append(parents, parent)
		}
	}
	pack := objectPack{}
	commit := pack.add(scrumCommit(tree.Hash, parents, at, []byte(opts.Message)))
	return commit, r.store(ctx, pack)
}

// CheckIdentity returns an error that names the fix unless the user has given git a
// name and an email address. What git would guess from the host does not count.
func (r *Repository) CheckIdentity(ctx context.Context) error {
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		cmd := r.git("var", role)
		cmd.config = []string{"user.useConfigOnly=true"}
		if email := os.Getenv("EMAIL"); email != "" {
			// Git commits with EMAIL, but useConfigOnly counts it as a guess.
			cmd.config = append(cmd.config, "user.email="+email)
		}
		identity, err := cmd.text(ctx)
		if stderrHas(err, "auto-detection is disabled", "ident name", "disallowed characters") || strings.Contains(identity, "<>") {
			return advice.Errorf("git has no identity to commit with").
				WithFix("run `git config --global user.name \"Your Name\"` and `git config --global user.email you@example.com`")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// CheckSigning returns an error that names the fix if git is set to sign commits and cannot.
func (r *Repository) CheckSigning(ctx context.Context, commit Hash) error {
	if sign, err := r.configBool(ctx, "commit.gpgSign"); err != nil || !sign {
		return err
	}
	_, err := r.CommitTree(ctx, CommitOptions{Tree: commit + "^{tree}", Message: "A test of signing\n"})
	return err
}

// TransferCommit makes a commit that holds just the files and has the commits as its
// parents, so that one ref carries them all to another clone. It is unsigned, and
// has the current date, which git uses to work out what the other side lacks.
func (r *Repository) TransferCommit(ctx context.Context, message string, files []Edit, commits ...Hash) (Hash, error) {
	tree, err := r.EditTree(ctx, "", files)
	if err != nil {
		return "", err
	}
	parents := slices.DeleteFunc(slices.Clone(commits), func(commit Hash) bool { return commit == "" })
	return r.commitAsScrum(ctx, CommitOptions{Tree: tree, Parents: parents, Message: message + "\n"}, time.Now())
}
