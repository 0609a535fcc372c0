// Package projectenv gives jobs the tools and variables that direnv and mise give the
// user's checkout. Both are asked in that checkout and never in a worktree, so they
// read only files that the user has allowed, and none that a story wrote.
package projectenv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/credentials"
	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/internal/text"
)

// timeLimit is for one run of a tool. An .envrc may have Nix fetch a toolchain.
const timeLimit = 10 * time.Minute

// Env is what the tools set for a checkout. The zero Env changes nothing.
type Env struct {
	checkout string
	changes  changes
	// miseFiles are the settings that mise loaded from the checkout, by their paths from its top.
	miseFiles []string
	// Installs are globs for what each worktree's setup makes for itself.
	Installs []string
	// Problems say which tool gave nothing, and why.
	Problems []string
}

// changes are the new values of variables, and nil for those that are unset.
type changes map[string]*string

func (c changes) apply(env []string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, changed := c[name]
		return changed
	})
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if c[name] != nil {
			env = append(env, name+"="+*c[name])
		}
	}
	return env
}

// loaded has an Env for each open repository. A second run of an .envrc could
// fetch other secrets than those that are redacted.
var loaded sync.Map

// Of asks the tools, once for each open repository. It runs none that the checkout has no file for.
func Of(ctx context.Context, repo *gitops.Repository) Env {
	if known, ok := loaded.Load(repo); ok {
		return known.(Env)
	}
	e := Env{checkout: repo.Root, changes: changes{}}
	for _, load := range []func(context.Context) error{e.loadDirenv, e.loadMise} {
		if err := load(ctx); err != nil {
			e.Problems = append(e.Problems, err.Error())
		}
	}
	if ctx.Err() != nil {
		return Env{}
	}
	known, _ := loaded.LoadOrStore(repo, e)
	return known.(Env)
}

// Environ returns this process's environment, as it would be in a shell in the checkout.
func (e Env) Environ() []string { return e.changes.apply(os.Environ()) }

// Variables returns the entries of Environ that the tools set.
func (e Env) Variables() []string { return e.changes.apply(nil) }

// Path returns the PATH of Environ.
func (e Env) Path() string {
	if path := e.changes["PATH"]; path != nil {
		return *path
	}
	return os.Getenv("PATH")
}

// ask runs a tool in a directory, and decodes the JSON that it prints, if any.
func (e *Env) ask(ctx context.Context, dir string, answer any, tool string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Dir, cmd.Env = dir, append(e.Environ(), "PWD="+dir, "MISE_AUTO_INSTALL=false")
	// A daemon that an .envrc starts may keep the output open.
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		// What the tool printed is left out, since it may hold a secret that nothing knows yet.
		return fmt.Errorf("`%s %s` failed (%w)", tool, text.Join(args, " "), err)
	}
	if len(out) == 0 {
		return nil
	}
	return json.Unmarshal(out, answer)
}

var (
	// ours are the variables that a job gets from this program alone.
	ours = regexp.MustCompile(`^(?:GIT_|SCRUM_|PWD$|OLDPWD$)`)
	// ofAgents are those by which an agent's CLI logs in and is billed. The budget goes by the user's.
	ofAgents = regexp.MustCompile(`^(?:ANTHROPIC_|CLAUDE_|OPENAI_|CODEX_|GEMINI_|OPENCODE_|GOOGLE_(?:API_KEY$|GENAI_))`)
)

// ForCheck returns a check's environment with the checkout's variables, as they apply to its worktree.
func (e Env) ForCheck(env []string, worktree string) []string {
	return e.forJob(env, worktree, func(string) bool { return false })
}

// ForAgent is ForCheck for an agent.
func (e Env) ForAgent(env []string, worktree string) []string {
	return e.forJob(env, worktree, ofAgents.MatchString)
}

func (e Env) forJob(env []string, worktree string, leaveOut func(name string) bool) []string {
	own := changes{}
	for name, value := range e.changes {
		switch {
		case leaveOut(name) || ours.MatchString(name) || slices.Contains(credentials.Variables(), name):
		case value == nil || direnvState.MatchString(name):
			own[name] = nil
		default:
			own[name] = new(e.moveTo(worktree, name, *value))
		}
	}
	return e.trustMise(own.apply(env), worktree)
}

// moveTo turns the paths into the checkout that a value holds into the worktree's. One
// that only the checkout has, such as an ignored key or a toolchain, stays, unless it is
// among the Installs: the setup would write to the user's.
func (e Env) moveTo(worktree, name, value string) string {
	paths := regexp.MustCompile(regexp.QuoteMeta(e.checkout) + `[^:\s"';,?]*`)
	return paths.ReplaceAllStringFunc(value, func(path string) string {
		rest := strings.TrimPrefix(path, e.checkout)
		switch {
		case rest != "" && rest[0] != '/':
			return path
		case !exists(path), name != "PATH" && glob.Match(e.Installs, strings.TrimPrefix(rest, "/")):
			return worktree + rest
		case !exists(worktree + rest):
			return path
		case name == "PATH":
			// The checkout's may hold programs that git does not track.
			return worktree + rest + string(filepath.ListSeparator) + path
		}
		return worktree + rest
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func installed(tool string) bool {
	_, err := exec.LookPath(tool)
	return err == nil
}
