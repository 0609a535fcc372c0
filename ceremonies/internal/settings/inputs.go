package settings

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/render"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// BacklogRules are what a backlog's faults depend on, besides its text.
type BacklogRules struct {
	// BaseRed means that the first story has to fix the base.
	BaseRed bool
	// Landed are stories outside the backlog that it may depend on.
	Landed []backlog.StoryID
}

// UserBacklog reads a backlog that the user wrote, without its secrets, or refuses it.
func UserBacklog(ctx context.Context, repo *gitops.Repository, config config.Config, data []byte, rules BacklogRules) (backlog.Backlog, error) {
	reading, err := readRedacted(ctx, repo, config, data, rules)
	return reading.Backlog, err
}

// FirstBacklog is UserBacklog for a sprint that is being opened. It tells the
// user what is left out, and its refusal offers --spec.
func FirstBacklog(ctx context.Context, repo *gitops.Repository, config config.Config, data []byte, rules BacklogRules, note progress.Note) (backlog.Backlog, error) {
	reading, err := readRedacted(ctx, repo, config, data, rules)
	if sprints.IsRefusal(err) {
		return backlog.Backlog{}, sprints.Refuse("%s. %s", strings.TrimSuffix(err.Error(), "."), backlog.SpecAdvice)
	}
	for _, notice := range reading.Notices {
		note.Printf("%s", notice)
	}
	return reading.Backlog, err
}

func readRedacted(ctx context.Context, repo *gitops.Repository, config config.Config, data []byte, rules BacklogRules) (backlog.Reading, error) {
	known, err := secrets.Known(ctx, repo, config)
	if err != nil {
		return backlog.Reading{}, err
	}
	reading, faults := readBacklog(data, rules)
	// Only the parsed text is sure to be UTF-8, so that is what is searched for secrets.
	if redacted := known.Redact(reading.Text); len(faults) == 0 && redacted != reading.Text {
		reading, faults = readBacklog([]byte(redacted), rules)
	}
	if len(faults) > 0 {
		return reading, sprints.Refusal("the backlog cannot be run: " + strings.Join(faults, " "))
	}
	return reading, nil
}

// ReadBacklog parses a backlog, and lists why a sprint could not run it.
func ReadBacklog(data []byte, rules BacklogRules) (backlog.Backlog, []string) {
	reading, faults := readBacklog(data, rules)
	return reading.Backlog, faults
}

func readBacklog(data []byte, rules BacklogRules) (backlog.Reading, []string) {
	reading, err := backlog.Parse(data)
	if err != nil {
		return reading, []string{err.Error()}
	}
	reading.Text = strings.TrimSpace(report.WithoutClosing(reading.Text, string(roles.ProductOwner)))
	faults := reading.Faults(rules.Landed...)
	if first := reading.Stories[0]; rules.BaseRed && len(first.DependsOn) > 0 {
		faults = append(faults, fmt.Sprintf("%s comes first and so has to fix the base: it cannot depend on another story.", first.ID))
	}
	return reading, faults
}

// BindSpec reads a governing document. A relative path is from the working directory.
func BindSpec(ctx context.Context, repo *gitops.Repository, config config.Config, path string) (binding sprints.Binding, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return binding, err
	}
	data, revision, err := readSpec(path)
	if err != nil {
		return binding, fmt.Errorf("read the spec: %w", err)
	}
	content := text.Normalize(data)
	switch {
	case len(data) > sprints.MaxSpec:
		return binding, fmt.Errorf("the spec %s is over the limit of %d KiB: bind the part that governs this sprint", path, sprints.MaxSpec>>10)
	case strings.TrimSpace(content) == "" || strings.ContainsRune(content, 0):
		return binding, fmt.Errorf("the spec %s holds no text: give a text or Markdown file", path)
	}
	known, err := secrets.Known(ctx, repo, config)
	if err != nil {
		return binding, err
	}
	return sprints.Binding{Path: recordedPath(repo, path), Revision: revision, Text: known.Redact(content)}, nil
}

// recordedPath names a file from the top of the checkout or from the home
// directory. It is absolute only where the file shares no directory with either.
func recordedPath(repo *gitops.Repository, path string) string {
	// The checkout's own path has no symbolic link in it.
	dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
	relative, err := filepath.Rel(repo.Root, filepath.Join(dir, filepath.Base(path)))
	switch fromHome := render.WithoutHome(path); {
	case err == nil && filepath.IsLocal(relative):
		return relative
	case err != nil || fromHome != path || strings.Count(relative, "../") >= strings.Count(repo.Root, "/"):
		return fromHome
	default:
		return relative
	}
}

func readSpec(path string) (data []byte, revision string, err error) {
	data, err = readAtMost(os.DirFS(filepath.Dir(path)), filepath.Base(path), sprints.MaxSpec+1)
	return data, fmt.Sprintf("%x", sha256.Sum256(data)), err
}

// SpecFile is where a bound document is on this machine.
func SpecFile(repo *gitops.Repository, binding sprints.Binding) string {
	if rest, inHome := strings.CutPrefix(binding.Path, "~/"); inHome {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(binding.Path) {
		return binding.Path
	}
	return filepath.Join(repo.Root, binding.Path)
}

// SpecDrift says how the file differs from the document that is bound, or is "".
func SpecDrift(repo *gitops.Repository, binding sprints.Binding) string {
	if binding.Revision == "" {
		return ""
	}
	_, revision, err := readSpec(SpecFile(repo, binding))
	switch {
	case err != nil:
		return fmt.Sprintf("The spec %s cannot be read now. The sprint follows the revision that it bound, %.12s.", binding.Path, binding.Revision)
	case revision != binding.Revision:
		return fmt.Sprintf("The spec %s has changed to %.12s. The sprint follows the revision that it bound, %.12s, until `scrum rebind-spec`.", binding.Path, revision, binding.Revision)
	default:
		return ""
	}
}
