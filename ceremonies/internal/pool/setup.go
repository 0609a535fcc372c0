package pool

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/outage"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// setupStamp describes the last run of workspace.setup in a worktree.
type setupStamp struct {
	// Finished is false where the setup never ran or was interrupted, so that what it made is unknown.
	Finished bool `json:"finished,omitempty"`
	// Basis stands for all that the run depended on besides the tree.
	Basis string `json:"basis,omitempty"`
	// Tree is the product tree from which all that the setup left was made. It
	// is empty if there is no one such tree.
	Tree gitops.Hash `json:"tree,omitempty"`
	// Lent means that broken code has run beside what the setup left, and may have changed it.
	Lent bool `json:"lent,omitempty"`
	// Stripped means that the worktree was a spare, and has had no checkout since.
	Stripped bool `json:"stripped,omitempty"`
	// Digest covers the command and the contents of Inputs. It is empty if the
	// run cannot serve another job: it failed, or made what recycling removes.
	Digest string   `json:"digest,omitempty"`
	Inputs []string `json:"inputs,omitempty"`
	// Made are the untracked files and directories that were there afterwards.
	Made []string `json:"made,omitempty"`
	// Kept are those of them that workspace.keep covers, such as installed packages.
	Kept []string `json:"kept,omitempty"`
	// Installed are those of them that a setup wrote to, or that are not marked as caches.
	Installed []string `json:"installed,omitempty"`
	// Hooks are those that it set up.
	Hooks gitops.Hooks `json:"hooks,omitzero"`
}

// matches reports whether the command and the files in dir are still those of the run.
func (s setupStamp) matches(command, dir string) bool {
	return s.Digest == digest(command, dir, s.Inputs) && s.isWhole(dir)
}

// isWhole reports whether all that the run left is still in dir.
func (s setupStamp) isWhole(dir string) bool {
	return !slices.ContainsFunc(s.Made, func(path string) bool { return !exists(filepath.Join(dir, path)) })
}

func (s setupStamp) patterns() []string { return immutable.Map(s.Made, gitops.PatternFor) }

func digest(command, dir string, files []string) string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q", command)
	for _, file := range files {
		content, _ := os.ReadFile(filepath.Join(dir, file)) // a missing file counts as an empty one
		fmt.Fprintf(sum, "%q%x", file, sha256.Sum256(content))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// noteChangedManifests looks at the files as the last job left them. Whoever changed a manifest has probably installed from it.
func (r *Runner) noteChangedManifests(s *slot) error {
	m := s.memo
	if stamp := m.Setup; stamp.Digest == "" || stamp.Lent || stamp.Stripped || stamp.matches(r.Config.Workspace.Setup, s.Dir) {
		return nil
	}
	m.Setup.Digest, m.Setup.Tree = "", ""
	return s.saveMemo(m)
}

// ensureSetup runs workspace.setup unless its last run is good enough for the
// job, and returns the result if it fails. Tracked files are as before either way.
// Without a command, a run only removes what the job cannot trust.
func (r *Runner) ensureSetup(ctx context.Context, l *lease, o prepareOptions) (*pipeline.CheckResult, error) {
	command := r.Config.Workspace.Setup
	if !r.leavesFiles() || o.setup.borrows {
		return nil, nil
	}
	inputs, err := r.setupInputs(ctx, l, o)
	if err != nil {
		return nil, err
	}
	last := l.memo.Setup
	if o.setup.accepts(last) && slices.Equal(inputs, last.Inputs) && last.matches(command, l.Dir) {
		l.staleSetup = command != "" && !o.setup.isFrom(last.Tree) && len(last.Installed) > 0
		return nil, nil
	}
	result, err := r.runSetup(ctx, l, o, inputs)
	if err != nil || result.Exit == 0 {
		return nil, err
	}
	return &result, nil
}

func (r *Runner) runSetup(ctx context.Context, l *lease, o prepareOptions, inputs []string) (pipeline.CheckResult, error) {
	command, last := r.Config.Workspace.Setup, l.memo.Setup
	if err := l.saveMemo(memo{Use: l.memo.Use}); err != nil {
		return pipeline.CheckResult{}, err
	}
	before, err := r.findLeftovers(ctx, l, last)
	if err != nil {
		return pipeline.CheckResult{}, err
	}
	// A setup seldom removes what earlier setups and checks made: it skips
	// what is there, and leaves a generated file whose source is gone.
	if !o.setup.accepts(last) {
		if err := l.RemoveUntracked(before.installed); err != nil {
			return pipeline.CheckResult{}, fmt.Errorf("remove what the last setup made: %w", err)
		}
		before.installed = nil
		if err := r.copies.Into(l.Dir); err != nil {
			return pipeline.CheckResult{}, err
		}
	}
	stamp := setupStamp{Finished: true, Basis: r.basis, Digest: digest(command, l.Dir, inputs), Inputs: inputs}
	if len(before.installed) == 0 || o.setup.isFrom(last.Tree) {
		stamp.Tree = o.setup.tree
	}
	// An installer that finds its files in place may not set its hooks up again.
	if len(before.installed) > 0 {
		if err := l.InstallHooks(ctx, last.Hooks); err != nil {
			return pipeline.CheckResult{}, err
		}
	}
	var result pipeline.CheckResult
	if command != "" {
		stamp.Hooks, err = l.Installing(ctx, func() (err error) {
			result, err = r.shellSetup(ctx, l, filepath.Join(o.dir, config.SetupCheck))
			return err
		})
		if err != nil {
			return result, err
		}
	}
	if err := r.stampSetup(ctx, l, stamp, before, result.Exit == 0); err != nil {
		return result, fmt.Errorf("tidy up after the setup: %w", err)
	}
	return result, nil
}

// setupInputs lists the manifests, the lock files and any script that the command names.
func (r *Runner) setupInputs(ctx context.Context, l *lease, o prepareOptions) ([]string, error) {
	if r.Config.Workspace.Setup == "" {
		return nil, nil
	}
	if known, ok := r.inputs.Load(o.commit); ok && o.draft == "" {
		return known.([]string), nil
	}
	words := strings.Fields(r.Config.Workspace.Setup)
	for i, word := range words {
		words[i] = filepath.Clean(strings.Trim(word, `"';()`))
	}
	files, err := l.Tracked(ctx)
	var inputs []string
	for _, file := range files {
		if ecosystem.IsManifest(file) || slices.Contains(words, file) {
			inputs = append(inputs, strings.Clone(file)) // or it would hold on to the whole list
		}
	}
	if err == nil && o.draft == "" {
		r.inputs.Store(o.commit, inputs)
	}
	return inputs, err
}

func (r *Runner) stampSetup(ctx context.Context, l *lease, stamp setupStamp, before leftovers, passed bool) (err error) {
	if err := l.Restore(ctx); err != nil {
		return err
	}
	if stamp.Made, err = l.Untracked(ctx, r.copies.Patterns); err != nil {
		return err
	}
	// What is not kept may have been built from this commit's sources.
	perishable, err := l.Untracked(ctx, slices.Concat(r.copies.Patterns, r.kept(stamp).Patterns))
	if err != nil {
		return err
	}
	stamp.Kept = slices.DeleteFunc(slices.Clone(stamp.Made), func(path string) bool { return slices.Contains(perishable, path) })
	stamp.Installed = slices.DeleteFunc(slices.Clone(stamp.Kept), func(path string) bool { return before.isUntouchedCache(l.Dir, path) })
	if !passed || len(perishable) > 0 {
		stamp.Digest = ""
	}
	if !passed {
		stamp.Tree = ""
	}
	return l.saveMemo(memo{Use: l.memo.Use, Setup: stamp})
}

const (
	// pipFoundNothing is what pip says of a package that does not exist, and
	// also of an index that answers 503. Only its debug output tells them apart.
	pipFoundNothing = "(from versions: none)"
	pipFetchFailed  = "Could not fetch URL"
	pipDebugExcerpt = 64 << 10
)

// shellSetup runs the command of workspace.setup.
func (r *Runner) shellSetup(ctx context.Context, l *lease, dir string) (pipeline.CheckResult, error) {
	check := config.Check{Name: config.SetupCheck, Command: r.Config.Workspace.Setup}
	result, _, err := r.shell(ctx, l, check, dir, process.DefaultLimit)
	if err != nil || result.Exit == 0 || !strings.Contains(result.Output, pipFoundNothing) {
		return result, err
	}
	if _, found := outage.Detect(result.Output); found {
		return result, nil
	}
	debugging := *l
	debugging.env = append(slices.Clone(l.env), "PIP_VERBOSE=2")
	again, _, err := r.shell(ctx, &debugging, check, dir+"-verbose", process.DefaultLimit)
	if err != nil || again.Exit == 0 {
		return again, err
	}
	debug, err := process.Excerpt(again.Log, pipDebugExcerpt)
	for line := range strings.Lines(debug) {
		if strings.Contains(line, pipFetchFailed) {
			result.Output += line
		}
	}
	return result, err
}

// cacheMarker is how Cargo and other tools mark a directory whose contents they
// check against the sources themselves: https://bford.info/cachedir/.
const cacheMarker = "CACHEDIR.TAG"

// leftovers are the untracked paths that workspace.keep has spared in a worktree.
type leftovers struct {
	// installed are those that a setup wrote to, or may have, and those that are not marked as caches.
	installed []string
	// caches are the rest, such as Cargo's target, each with the time of its last change.
	caches map[string]time.Time
}

func (r *Runner) findLeftovers(ctx context.Context, l *lease, last setupStamp) (leftovers, error) {
	paths, err := l.Untracked(ctx, r.copies.Patterns)
	found := leftovers{caches: map[string]time.Time{}}
	for _, path := range paths {
		bySetup := !last.Finished || slices.ContainsFunc(last.Installed, func(installed string) bool { return overlap(installed, path) })
		if _, unmarked := os.Stat(filepath.Join(l.Dir, path, cacheMarker)); bySetup || unmarked != nil {
			found.installed = append(found.installed, path)
		} else {
			found.caches[path] = lastChange(filepath.Join(l.Dir, path))
		}
	}
	return found, err
}

func (found leftovers) isUntouchedCache(dir, path string) bool {
	changed, ok := found.caches[path]
	return ok && changed.Equal(lastChange(filepath.Join(dir, path)))
}

// overlap reports whether two paths are the same, or one is inside the other.
func overlap(a, b string) bool {
	a, b = filepath.Clean(a)+"/", filepath.Clean(b)+"/"
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

// lastChange returns the latest modification time at or under a path.
func lastChange(path string) (latest time.Time) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // what cannot be read, no setup can have written to
		}
		if info, err := entry.Info(); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
		return nil
	})
	return latest
}
