package gitops

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/advice"
)

// NotFastForwardError means that the remote holds work that a push would lose.
type NotFastForwardError struct {
	Remote string
	// Refs are the refs that were refused, sorted.
	Refs []Ref
}

func (e *NotFastForwardError) Error() string {
	return fmt.Sprintf("%s on %s has commits that are not here: fetch them and merge, then push again", e.Refs[0], e.Remote)
}

// PushOptions says what to push.
type PushOptions struct {
	// Refs maps each of the remote's refs to the commit or tag object to put there.
	Refs map[Ref]Hash
	// Atomic moves all the refs or none.
	Atomic bool
	// SkipHook leaves out the pre-push hook, for refs that are not part of the project.
	SkipHook bool
}

// Push moves refs on the remote forward, and never forces: it returns a
// *NotFastForwardError instead. A ref that is already there is not an error. The
// user's pre-push hook runs first, without the credentials, and git updates
// remote-tracking branches as usual.
func (m *Remote) Push(ctx context.Context, opts PushOptions) error {
	if len(opts.Refs) == 0 {
		return nil
	}
	args := []string{"push", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"}
	if opts.Atomic {
		args = append(args, "--atomic")
	}
	args = append(args, "--", m.Name)
	for _, ref := range slices.Sorted(maps.Keys(opts.Refs)) {
		// To git, no id means "delete" and a leading plus means "force".
		if hash := opts.Refs[ref]; !ref.valid() || !isID(hash) || hash == zeroHash {
			return fmt.Errorf("invalid refspec: cannot push %q to %q", hash, ref)
		}
		args = append(args, fmt.Sprintf("%s:%s", opts.Refs[ref], ref))
	}
	if !opts.SkipHook {
		if err := m.runPrePush(ctx, opts.Refs); err != nil {
			return err
		}
	}
	out, err := m.exchange(ctx, args...)
	if !exited(err, 1) {
		return m.explain(err)
	}
	if refused := rejectedRefs(out); len(refused) > 0 {
		// When a connection drops, git may send the push again, and conflict with its own first attempt.
		if stderrHas(err, "cannot lock ref") && m.hasRefs(ctx, opts.Refs) {
			return nil
		}
		return m.explainRejections(refused, err)
	}
	return m.explain(err)
}

// hasRefs reports whether the remote has all the refs at the wanted commits.
func (m *Remote) hasRefs(ctx context.Context, wanted map[Ref]Hash) bool {
	refs, _ := m.Refs(ctx)
	maps.DeleteFunc(refs, func(ref Ref, _ Hash) bool { return wanted[ref] == "" })
	return maps.Equal(refs, wanted)
}

// CheckPush returns an error that names the fix unless the remote would accept a
// push with these credentials. It changes nothing and runs no hook.
func (m *Remote) CheckPush(ctx context.Context) error {
	_, err := m.exchange(ctx, "push", "--dry-run", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--", m.Name, "HEAD:refs/scrum/probe")
	return m.explain(err)
}

// rejectedRefs reads git's reason for each refused ref from `push --porcelain`.
func rejectedRefs(out string) map[Ref]string {
	refused := map[Ref]string{}
	for line := range strings.Lines(out) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 3 && fields[0] == "!" {
			_, ref, _ := strings.Cut(fields[1], ":")
			refused[Ref(ref)] = fields[2]
		}
	}
	return refused
}

func (m *Remote) explainRejections(refused map[Ref]string, err error) error {
	var behind []Ref
	output := errorText(err)
	for _, ref := range slices.Sorted(maps.Keys(refused)) {
		output += fmt.Sprintf(" %s %s", ref, refused[ref])
		// A push that lost a race passed git's own test, and failed on the remote.
		raced := containsAny(output, "cannot lock ref '"+string(ref)+"': is at", "cannot lock ref '"+string(ref)+"': reference already exists")
		if raced || containsAny(refused[ref], "non-fast-forward", "fetch first", "already exists", "incorrect old value") {
			behind = append(behind, ref)
		}
	}
	switch {
	case len(behind) > 0:
		return &NotFastForwardError{Remote: m.Name, Refs: behind}
	case containsAny(output, "`workflow` scope", "`workflows` permission"):
		return advice.Errorf("%s refused a change to .github/workflows, because the token lacks the `workflow` scope", m.Name).
			WithFix("run `gh auth refresh --scopes workflow`, or give the token the Workflows permission")
	case containsAny(output, "GH006", "GH013", "protected branch"):
		return advice.Errorf("%s refused the push under its rules for protected branches (%s)", m.Name, outputTail(output)).
			WithFix("meet those rules, or have an administrator exempt this branch")
	}
	return fmt.Errorf("%s refused the push: %s", m.Name, outputTail(output))
}

// deleteBatch keeps a command line short, and a push within what hosts accept.
const deleteBatch = 500

// Delete removes refs that are not part of the project from the remote. It runs no hook.
func (m *Remote) Delete(ctx context.Context, refs ...Ref) error {
	for batch := range slices.Chunk(refs, deleteBatch) {
		args := []string{"push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--", m.Name}
		for _, ref := range batch {
			if !ref.valid() || ref.hasPrefix("refs/heads/") || ref.hasPrefix("refs/tags/") {
				return fmt.Errorf("%q may not be deleted from %s", ref, m.Name)
			}
			args = append(args, ":"+string(ref))
		}
		if _, err := m.exchange(ctx, args...); err != nil {
			return m.explain(err)
		}
	}
	return nil
}

// PushLargeFiles uploads the LFS files that a commit needs, which Push does
// only after a pre-push hook. A clone that has none starts no process.
func (m *Remote) PushLargeFiles(ctx context.Context, commit Hash) error {
	if !pathExists(filepath.Join(m.repo.CommonDir, "lfs", "objects")) {
		return nil
	}
	// A file that this clone lacks came from the remote.
	if _, err := m.exchangeWith(ctx, []string{"lfs.allowIncompletePush=true"}, "lfs", "push", "--", m.Name, string(commit)); err != nil {
		return fmt.Errorf("upload the LFS files: %w", m.explain(err))
	}
	return nil
}
