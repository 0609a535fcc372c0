package ceremonies

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/outline"
)

// bind reads a governing document. A relative path is from the working directory.
func bind(ctx context.Context, repo *gitops.Repository, config sprints.Config, path string) (binding sprints.Binding, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return binding, err
	}
	data, revision, err := readSpec(path)
	if err != nil {
		return binding, fmt.Errorf("read the spec: %w", err)
	}
	text := outline.Text(data)
	switch {
	case len(data) > sprints.MaxSpec:
		return binding, fmt.Errorf("the spec %s is over the limit of %d KiB: bind the part that governs this sprint", path, sprints.MaxSpec>>10)
	case strings.TrimSpace(text) == "" || strings.ContainsRune(text, 0):
		return binding, fmt.Errorf("the spec %s holds no text: give a text or Markdown file", path)
	}
	known, err := knownSecrets(ctx, repo, config)
	if err != nil {
		return binding, err
	}
	if inside, err := filepath.Rel(repo.Root, path); err == nil && filepath.IsLocal(inside) {
		path = inside
	}
	return sprints.Binding{Path: withoutHome(path), Revision: revision, Text: known.Redact(text)}, nil
}

func readSpec(path string) (data []byte, revision string, err error) {
	data, err = readAtMost(os.DirFS(filepath.Dir(path)), filepath.Base(path), sprints.MaxSpec+1)
	return data, fmt.Sprintf("%x", sha256.Sum256(data)), err
}

// specFile is where a bound document is on this machine.
func specFile(repo *gitops.Repository, binding sprints.Binding) string {
	if rest, inHome := strings.CutPrefix(binding.Path, "~/"); inHome {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(binding.Path) {
		return binding.Path
	}
	return filepath.Join(repo.Root, binding.Path)
}

// drift says how the file differs from the document that is bound, or is "".
func drift(repo *gitops.Repository, binding sprints.Binding) string {
	if binding.Revision == "" {
		return ""
	}
	_, revision, err := readSpec(specFile(repo, binding))
	switch {
	case err != nil:
		return fmt.Sprintf("The spec %s cannot be read now. The sprint follows the revision that it bound, %.12s.", binding.Path, binding.Revision)
	case revision != binding.Revision:
		return fmt.Sprintf("The spec %s has changed to %.12s. The sprint follows the revision that it bound, %.12s, until `scrum rebind-spec`.", binding.Path, revision, binding.Revision)
	default:
		return ""
	}
}

// noticeDrift puts a drift on record, once. It blocks nothing.
func (d *driver) noticeDrift(ctx context.Context) error {
	state := d.journal.State()
	if text := drift(d.repo, state.Binding); text != "" && !slices.Contains(state.Notices, text) {
		return d.journal.Record(ctx, sprints.Noticed{Text: text})
	}
	return nil
}

// RebindSpec binds the file anew, or with no path the one that is bound, if the
// bound revision is the expected one. It returns that earlier binding too.
func RebindSpec(ctx context.Context, repo *gitops.Repository, id sprints.ID, path, expected, reason string) (_ sprints.State, old sprints.Binding, _ error) {
	j, err := journal.Open(ctx, repo, id, sprints.User)
	if err != nil {
		return sprints.State{}, old, err
	}
	if old = j.State().Binding; path == "" && old.Revision == "" {
		return j.State(), old, errors.New("no spec is bound yet: name the file with --spec")
	}
	binding, err := bind(ctx, repo, j.State().Config, cmp.Or(path, specFile(repo, old)))
	if err != nil {
		return j.State(), old, err
	}
	state, err := restructure(ctx, repo, id, reason, func(state sprints.State, reason string) (sprints.Fact, error) {
		if old = state.Binding; old == binding && old.Is(expected) {
			return nil, nil
		}
		return sprints.Rebound{Expected: expected, Binding: binding, Reason: reason}, nil
	})
	return state, old, err
}
