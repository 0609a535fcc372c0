// Package settings reads and checks what the user gives a sprint: the
// configuration, the templates, the agents, a base, a backlog and a spec. It
// detects what they leave out, and writes nothing.
package settings

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/copies"
	"github.com/scrum-cli/scrum/ceremonies/internal/history"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/lessons"
)

// Load reads the user's configuration and templates, and detects what they leave
// out. The checks may still lack a test check: see RequireTests.
func Load(ctx context.Context, repo *gitops.Repository, base gitops.Hash, flags config.Flags, note progress.Note) (settings config.Settings, detected Detection, err error) {
	if settings, err = LoadForAgents(ctx, repo, flags, note); err != nil {
		return settings, detected, err
	}
	configured := settings.Config.Checks
	if detected, err = DetectProject(&settings.Config, repo, repo.Files(ctx, base), note); err != nil {
		return settings, detected, err
	}
	if err := refuseSecrets(ctx, repo, base, settings); err != nil {
		return settings, detected, err
	}
	announceChecks(configured, settings.Config, note)
	return settings, detected, Announce(ctx, settings.Config, note)
}

// announceChecks prints the configured checks and review mode. DetectProject prints detected checks.
func announceChecks(configured config.Checks, c config.Config, note progress.Note) {
	switch {
	case c.ChecksRemotely():
		note.Printf("Checks: those of the pull request, on GitHub.")
	case len(configured) > 0:
		note.Printf("Checks, from %s:\n  %s", config.Path, strings.Join(checkLines(configured), "\n  "))
	}
	if c.Review == config.LeanReview {
		note.Printf("Review is lean: one call casts the panel's five votes.")
	}
}

// LoadForAgents is the part that asking an agent needs, which is all but the project's checks.
func LoadForAgents(ctx context.Context, repo *gitops.Repository, flags config.Flags, note progress.Note) (settings config.Settings, err error) {
	files := Files(ctx, repo)
	var origins config.Origins
	if settings.Config, origins, err = ReadConfig(files); err != nil {
		return settings, err
	}
	_, dollarsSet := origins["budget.usd"]
	settings.DefaultUSD = !dollarsSet
	if settings.Templates, err = Templates(files); err != nil {
		return settings, err
	}
	if settings.Lessons, err = loadLessons(ctx, repo, files); err != nil {
		return settings, err
	}
	settings = settings.WithFlags(flags)
	if err := DetectAgent(&settings.Config, repo.Root, note); err != nil {
		return settings, err
	}
	if err := Validate(settings.Config, repo.Root); err != nil {
		return settings, err
	}
	settings.FlatRateAgents = FlatRateAgents(ctx, settings, note)
	return settings, nil
}

// refuseSecrets keeps them out of the journal, which records the settings whole.
func refuseSecrets(ctx context.Context, repo *gitops.Repository, base gitops.Hash, settings config.Settings) error {
	known, err := secrets.Known(ctx, repo, settings.Config)
	if err != nil {
		return err
	}
	allowed := settings.Config.Secrets.Allow
	settings.Config.Secrets.Allow = nil
	recorded, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	for _, match := range known.Find(string(recorded)) {
		if slices.Contains(allowed, match.Name) || slices.Contains(allowed, match.Value) {
			continue
		}
		if public, err := onlyInEnvFilesAndBase(ctx, repo, base, settings.Config, match.Value); err != nil {
			return err
		} else if !public {
			return fmt.Errorf("the settings in .scrum hold a secret (%s), and a sprint records them in git: pass it through the environment instead", match.Name)
		}
	}
	return nil
}

// onlyInEnvFilesAndBase reports whether a value is given to no job, and is committed
// already. The password of a development database often stands in .env and in a check's command alike.
func onlyInEnvFilesAndBase(ctx context.Context, repo *gitops.Repository, base gitops.Hash, config config.Config, value string) (bool, error) {
	copied, err := copies.Find(ctx, repo, config.Workspace.Copy)
	if err != nil {
		return false, err
	}
	given, err := secrets.New(os.Environ(), copied.Paths())
	if err != nil || len(given.Find(value)) > 0 {
		return false, err
	}
	committed, err := repo.Grep(ctx, base, []string{value})
	return len(committed) > 0, err
}

// loadLessons reads the user's file, and adds the lessons of earlier sprints.
func loadLessons(ctx context.Context, repo *gitops.Repository, files fs.FS) (lessons.Notebook, error) {
	text, err := ReadText(files, lessons.Path, lessons.MaxNotebook)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	learned, err := history.Lessons(ctx, repo)
	return lessons.Notebook(text).Add(learned...), err
}

// Base resolves the revision that a sprint starts from, by default HEAD. The branch is "" where it names none.
func Base(ctx context.Context, repo *gitops.Repository, rev string) (base gitops.Hash, branch string, err error) {
	if rev == "" {
		if base, err = repo.Resolve(ctx, "HEAD"); errors.Is(err, gitops.ErrNotFound) {
			return "", "", advice.Errorf("the repository has no commit yet").WithFix("commit the project first")
		} else if err != nil {
			return "", "", err
		}
		branch, err = repo.CurrentBranch(ctx)
		return base, branch, err
	}
	if base, err = repo.Resolve(ctx, rev); errors.Is(err, gitops.ErrNotFound) {
		return "", "", fmt.Errorf("unknown base %q: give a branch, a tag or a commit id", rev)
	}
	if at, _ := repo.ReadRef(ctx, gitops.BranchRef(rev)); at == base {
		branch = rev
	}
	return base, branch, err
}
