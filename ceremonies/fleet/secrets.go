package fleet

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// maxLeaks bounds the places that a note lists.
const maxLeaks = 5

// leakFilter keeps commits that hold a secret in the clone that made them.
type leakFilter struct {
	repo  *gitops.Repository
	known *secrets.Set
	allow []string
	// public are commits that the remote has. It is too late for whatever they reach.
	public []gitops.Hash
}

// leaks returns the secrets that pushing a commit would give away, beyond those in base.
func (f leakFilter) leaks(ctx context.Context, base, commit gitops.Hash) ([]secrets.Leak, error) {
	leaks, err := f.known.Committed(ctx, f.repo, base, commit, f.allow)
	out := map[gitops.Hash]bool{}
	return slices.DeleteFunc(leaks, func(leak secrets.Leak) bool {
		if _, asked := out[leak.Commit]; !asked {
			out[leak.Commit] = slices.ContainsFunc(f.public, func(public gitops.Hash) bool {
				reached, _ := f.repo.IsAncestor(ctx, leak.Commit, public) // In doubt, it stays here.
				return reached
			})
		}
		return out[leak.Commit]
	}), err
}

func listLeaks(leaks []secrets.Leak) string {
	return strings.Join(immutable.Map(leaks[:min(len(leaks), maxLeaks)], secrets.Leak.String), "; ")
}

// withholdEarlierWork starts an implementer afresh where its work, done before the sprint
// had a fleet, holds a secret. Any other role gets only what has passed the claim.
func (d *driver) withholdEarlierWork(ctx context.Context, id jobID, c *job.Call) (notes []string, err error) {
	work := cmp.Or(c.Draft, c.Commit)
	if c.Branch == "" || c.Tip == "" || work == c.Tip {
		return nil, nil
	}
	fetched, err := d.site.Repo.Refs(ctx, placeRefs(id.place()))
	if err != nil {
		return nil, err
	}
	f := leakFilter{d.site.Repo, d.secrets, d.site.Config.Secrets.Allow, slices.Collect(maps.Values(fetched))}
	leaks, err := f.leaks(ctx, c.Tip, work)
	if err != nil || len(leaks) == 0 {
		return nil, err
	}
	note := fmt.Sprintf("The earlier work, %s, holds what looks like a secret (%s). It stays in the driver's clone, and the story starts afresh.", work.Short(), listLeaks(leaks))
	c.Commit, c.Draft, c.Prompt = c.Tip, "", c.Prompt+"\n\n"+note
	return []string{note}, nil
}

// withhold takes out of a parcel the commits that hold a secret. The files go
// on as a draft with the secret redacted, and a call that committed it has failed.
func (f leakFilter) withhold(ctx context.Context, start gitops.Hash, p *parcel) error {
	result := p.Call
	found := map[gitops.Hash][]secrets.Leak{}
	for _, name := range slices.Sorted(maps.Keys(p.Kept)) {
		if name == pool.ArtifactsName {
			continue // The pool redacted them as it saved them.
		}
		commit := p.Kept[name]
		leaks, err := f.leaks(ctx, start, commit)
		if err != nil {
			return err
		}
		found[commit] = leaks
		if len(leaks) == 0 {
			continue
		}
		delete(p.Kept, name)
		if commit != result.Commit && commit != result.Draft {
			result.Notes = append(result.Notes, fmt.Sprintf("What was saved as %q holds what looks like a secret, and stays on the worker %s.", name, p.Worker))
		}
	}
	work := cmp.Or(result.Draft, result.Commit)
	leaks := found[work]
	if len(found[result.Commit]) > 0 {
		leaks = found[result.Commit]
		result.Commit = start
		if !result.Outcome.CutShort() {
			result.Outcome, result.Conversation = calls.Failed, ""
			result.Detail = fmt.Sprintf("its commits hold what looks like a secret (%s); if it is none, list it under secrets.allow", listLeaks(leaks))
		}
	}
	if len(leaks) == 0 {
		return nil
	}
	note := fmt.Sprintf("The work held what looks like a secret (%s), so it stays on the worker %s. ", listLeaks(leaks), p.Worker)
	draft, err := f.redacted(ctx, result.Commit, work)
	result.Draft = draft
	if draft != "" {
		p.Kept["draft"] = draft
		note += "Its files are back in the worktree, uncommitted, with [redacted …] in the secret's place. "
	}
	result.Notes = append(result.Notes, note+"Read real values from the environment, and use plainly fake ones in tests.")
	return err
}

// redacted returns one commit on top of base with the files of work, less their
// secrets, or "" if nothing is left that may travel.
func (f leakFilter) redacted(ctx context.Context, base, work gitops.Hash) (gitops.Hash, error) {
	squashed, err := f.commit(ctx, base, work, nil)
	if err != nil {
		return "", err
	}
	leaks, err := f.leaks(ctx, base, squashed)
	if err != nil {
		return "", err
	}
	changes, err := f.repo.Changes(ctx, base, work)
	if err != nil || len(changes) == 0 {
		return "", err
	}
	var edits []gitops.Edit
	for _, change := range changes {
		if slices.ContainsFunc(leaks, func(leak secrets.Leak) bool { return leak.Path == f.known.Redact(change.Path) }) {
			edit, err := f.redactFile(ctx, work, change)
			if err != nil {
				return "", err
			}
			edits = append(edits, edit)
		}
	}
	draft, err := f.commit(ctx, base, work, edits)
	if err != nil {
		return "", err
	}
	if leaks, err = f.leaks(ctx, base, draft); err != nil || len(leaks) > 0 {
		return "", err
	}
	return draft, nil
}

func (f leakFilter) redactFile(ctx context.Context, work gitops.Hash, change gitops.Change) (gitops.Edit, error) {
	if f.known.Redact(change.Path) != change.Path || change.New.Mode == gitops.Symlink {
		return gitops.Edit{Path: change.Path, Remove: true}, nil
	}
	content, err := fs.ReadFile(f.repo.Files(ctx, work), change.Path)
	if err != nil {
		return gitops.Edit{}, err
	}
	// The blob is stored first, so that an executable stays one.
	const name = "file"
	tree, err := f.repo.EditTree(ctx, "", []gitops.Edit{{Path: name, Content: []byte(f.known.Redact(string(content)))}})
	if err != nil {
		return gitops.Edit{}, err
	}
	blob, err := f.repo.Entry(ctx, tree, name)
	return gitops.Edit{Path: change.Path, Entry: gitops.Entry{Mode: change.New.Mode, Hash: blob.Hash}}, err
}

func (f leakFilter) commit(ctx context.Context, base, work gitops.Hash, edits []gitops.Edit) (gitops.Hash, error) {
	tree, err := f.repo.EditTree(ctx, work, edits)
	if err != nil {
		return "", err
	}
	return f.repo.CommitTree(ctx, gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{base}, Message: "Changes with their secrets redacted\n", Scratch: true})
}
