package baseline

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/copies"
	"github.com/scrum-cli/scrum/ceremonies/internal/projectenv"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/templates"
)

var (
	localSettings = []string{".env", ".env.*", "*.env", "*.local", "*.local.*", "local_settings.py", "secrets.*", ".npmrc", "master.key"}
	installedDirs = []string{"node_modules", ".venv", "venv", "vendor", "deps", ".bundle", "Pods"}
	// litter is what no check needs.
	litter = []string{".scrum", ".idea", ".vscode", ".claude", ".DS_Store", "__pycache__", ".*_cache", "*.log", "*.swp", "*.pyc", "coverage", ".coverage"}
)

// Explain describes a check that fails on the base, from mid-sentence on. It goes on to
// say how a worktree differs from the user's checkout, and which setting would help.
func Explain(ctx context.Context, req Request, failure pipeline.CheckResult) string {
	failure.Log = ""
	hints := slices.Concat(toolHints(ctx, req), fileHints(ctx, req, failure))
	if len(hints) == 0 {
		hints = []string{"Your checkout has no file that a worktree lacks. If the check passes there, `sandbox: off` tells whether the sandbox is the cause."}
	}
	hints = append(hints, checkHints(req, failure)...)
	return templates.CheckFailure(failure) + "\n\nWhat may help, with the settings in " + config.Path + ":\n\n- " + strings.Join(hints, "\n- ")
}

// MissingTools lists the programs that the detected commands need, and that are not on the PATH.
func MissingTools(ctx context.Context, req Request) []string {
	if req.Config.Fleet.On() {
		return nil
	}
	dirs := filepath.SplitList(projectenv.Of(ctx, req.Repo).Path())
	return immutable.Filter(req.Tools, func(tool string) bool {
		return !slices.ContainsFunc(dirs, func(dir string) bool {
			_, err := os.Stat(filepath.Join(dir, tool))
			return err == nil
		})
	})
}

func toolHints(ctx context.Context, req Request) []string {
	return immutable.Map(MissingTools(ctx, req), func(tool string) string {
		return tool + " is not on your PATH: install it, or set `checks` and `workspace.setup` to commands that do without it."
	})
}

// lacking are the untracked paths of the user's checkout that a worktree does not get.
type lacking struct {
	// wanted are settings, or named by a failure. Installed are packages.
	wanted, installed, others []string
}

// compareCheckout finds nothing where the checkout cannot be read, which hides no failure.
func compareCheckout(ctx context.Context, req Request, failure pipeline.CheckResult) (l lacking) {
	untracked, _ := req.Repo.Untracked(ctx)
	copied, _ := copies.Find(ctx, req.Repo, req.Config.Workspace.Copy)
	for _, entry := range untracked {
		name := strings.TrimSuffix(entry.Path, "/")
		isCopied := slices.ContainsFunc(copied.Files, func(file string) bool { return file == name || strings.HasPrefix(file, name+"/") })
		switch {
		case glob.Match(litter, name) || isCopied:
		case glob.Match(req.Config.Workspace.Keep, name) && req.Config.Workspace.Setup != "":
		case slices.Contains(installedDirs, path.Base(name)):
			l.installed = append(l.installed, entry.Path)
		case glob.Match(localSettings, name) || mentions(failure.Output, path.Base(name)):
			l.wanted = append(l.wanted, name)
		default:
			l.others = append(l.others, entry.Path)
		}
	}
	return l
}

func (l lacking) copyHint() string {
	if len(l.wanted) == 0 {
		return ""
	}
	globs := text.List(immutable.Map(l.wanted[:min(len(l.wanted), maxNamed)], strconv.Quote))
	return fmt.Sprintf("Your checkout has %s, which git does not track. `workspace: {copy: [%s]}` gives each worktree a copy.", some(l.wanted), globs)
}

func fileHints(ctx context.Context, req Request, failure pipeline.CheckResult) (hints []string) {
	lacks := compareCheckout(ctx, req, failure)
	if len(lacks.wanted) > 0 {
		hints = append(hints, lacks.copyHint())
	}
	if len(lacks.installed) > 0 {
		hints = append(hints, fmt.Sprintf("Your checkout has packages installed in %s. Set `workspace.setup` to the command that installs them, and list the directory in `workspace.keep`.", some(lacks.installed)))
	}
	if len(lacks.others) > 0 {
		hints = append(hints, fmt.Sprintf("A worktree lacks %s. Commit what the checks need, list it in `workspace.copy`, or have `workspace.setup` make it.", some(lacks.others)))
	}
	if changed, _ := req.Repo.Modified(ctx); len(changed) > 0 {
		hints = append(hints, fmt.Sprintf("Your changes to %s are not committed, and so not in a worktree.", some(changed)))
	}
	return hints
}

func mentions(output, name string) bool {
	return regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `($|[^\w-])`).MatchString(output)
}

func checkHints(req Request, failure pipeline.CheckResult) (hints []string) {
	switch {
	case failure.TimedOut:
		hints = append(hints, "If the check is only slow, raise `timeouts.check`. If it watches or waits for input, set it in `checks` to a command that ends.")
	case len(failure.FailedTests) > 0 && !req.ToFix:
		hints = append(hints, "Failing tests are left alone as known failures only if at least half of their suite passes, and they keep nothing else from running. "+
			"Where the command runs several things, set `checks` to run each by itself.")
	case failure.Name == config.TestCheck && !req.ToFix:
		hints = append(hints, "A few failing tests would be left alone as known failures if their names could be read. A runner that is not read by itself can print TAP, or write junit.xml.")
	}
	if _, err := os.Stat(settings.RememberedPath(req.Repo)); err == nil && req.TestDetected {
		hints = append(hints, "These commands were an agent's proposal. `scrum config init --agent` asks for a new one.")
	}
	return hints
}
