package pool

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
)

// confine returns the command line that keeps a program to its worktree, its
// own repository and the paths given, and isolates it if the job is. It is nil without a sandbox.
func (r *Runner) confine(l *lease, own ...string) ([]string, error) {
	if r.bwrap == "" {
		return nil, nil
	}
	closed, err := r.Repo.Directories()
	if err != nil {
		return nil, err
	}
	closed = append(closed, r.root())

	granted := r.granted()
	sandbox.EnsureDirs(granted...)
	rules := slices.Concat(
		sandbox.Scratch(), sandbox.ReadOnly(l.siblings.Targets()...), sandbox.Writable(granted...), sandbox.ReadOnly(closed...),
		sandbox.Writable(l.siblings.StandIns(l.Dir)...), sandbox.Writable(l.Dir, l.GitDir()), sandbox.Writable(own...), r.cliRules(l),
		sandbox.OwnSSHIncludes(sandbox.SystemSSHConfig, filepath.Join(l.GitDir(), "scrum-ssh")),
	)
	if l.isolation != nil {
		return l.isolation.Command(rules), nil
	}
	return r.bwrap.Command(rules), nil
}

// granted returns the paths of workspace.writable.
func (r *Runner) granted() []string {
	return immutable.Map(r.Config.Workspace.Writable, sandbox.FromHome)
}

var refusedWrite = regexp.MustCompile(`(?i)read-only file system|\bEROFS\b`)

// sandboxHint is added to the output of a check or an agent that the sandbox may have failed.
func (r *Runner) sandboxHint(output string) string {
	if r.bwrap == "" || !refusedWrite.MatchString(output) {
		return ""
	}
	return "\n[The sandbox allows writes only to the worktree, temporary files and build caches. The user can list other paths under workspace.writable.]\n"
}

// isolationFor returns nil for checks that ask for none. Its error says why this machine has none.
func (r *Runner) isolationFor(check job.Check) (*sandbox.Isolation, error) {
	if check.Isolation == "" {
		return nil, nil
	}
	if r.Config.Sandbox == config.SandboxOff {
		return nil, errors.New("the sandbox is off")
	}
	found, err := r.findIsolation()
	if missing, ok := errors.AsType[*advice.Error](err); ok {
		return nil, errors.New(missing.Cause)
	}
	return found, err
}

// confinedCLI is what the sandbox keeps for a job that may run an agent's CLI.
type confinedCLI struct {
	// agent is zero for a check or a setup.
	agent config.Agent
	// stopFollowing has a function for each login that the job can renew.
	stopFollowing []func()
}

func (c *confinedCLI) release() {
	for _, stop := range c.stopFollowing {
		stop()
	}
	*c = confinedCLI{}
}

// confineAgent also opens the call's output directory, with the one for artifacts in it, and gives the agent's CLI a view of its state.
func (r *Runner) confineAgent(l *lease, agent config.Agent, dir string) ([]string, error) {
	l.cli.agent = agent
	if err := os.MkdirAll(call.Artifacts(dir), 0o755); err != nil {
		return nil, err
	}
	return r.confine(l, call.Output(dir))
}

// cliRules close the directories of all the CLIs, even where those lie in a
// cache or among the granted paths. A CLI that the job may run gets a private view of its own.
func (r *Runner) cliRules(l *lease) []sandbox.Rule {
	granted := r.granted()
	closed := agents.AllStateDirs(l.env)
	for _, agent := range r.Config.Agents {
		closed = append(closed, agents.StateDirs(agent, l.env)...)
	}
	rules := sandbox.ReadOnly(closed...)
	// An isolated program leaves nothing behind, and has no model to talk to.
	if l.isolation == nil {
		for _, state := range agents.States(l.cli.agent, l.env, l.Dir, granted) {
			rules = append(rules, l.view(state)...)
		}
	}
	// What the user granted inside such a directory stays open.
	inside := slices.DeleteFunc(granted, func(path string) bool {
		return !slices.ContainsFunc(closed, func(dir string) bool {
			rest, err := filepath.Rel(dir, path)
			return err == nil && rest != "." && filepath.IsLocal(rest)
		})
	})
	return append(rules, sandbox.Writable(inside...)...)
}

// view makes what a CLI's state lacks, and returns its rules. What cannot be
// made is left for the CLI to report.
func (l *lease) view(state call.State) (rules []sandbox.Rule) {
	sandbox.EnsureDirs(slices.Concat(state.Dirs, state.Shared)...)
	for _, dir := range state.Dirs {
		rules = append(rules, sandbox.View(dir, state.Scratch)...)
	}
	rules = append(rules, sandbox.Writable(state.Shared...)...)
	for path, text := range state.Markers {
		ensureFile(path, text)
		rules = append(rules, sandbox.ReadOnly(path)...)
	}
	for _, lock := range state.Locks {
		ensureFile(lock, "")
		rules = append(rules, sandbox.Writable(lock)...)
	}
	for _, login := range state.Logins {
		rules = append(rules, l.cli.share(login, state)...)
	}
	l.env = append(l.env, state.Env...)
	return rules
}

// share returns the rules by which a login that the job renews reaches the user.
func (c *confinedCLI) share(login string, state call.State) []sandbox.Rule {
	inLoginDir := filepath.Join(state.LoginDir, filepath.Base(login))
	if !exists(login) {
		if state.RenamesLogins {
			_ = os.Remove(inLoginDir) // A copy that a crash left must not outlast a logout.
		}
		return nil
	}
	if state.RenamesLogins {
		stop, err := sandbox.Mirror(login, inLoginDir)
		if err != nil {
			return nil // It stays read-only, which the CLI reports.
		}
		c.stopFollowing = append(c.stopFollowing, stop)
		return sandbox.Link(inLoginDir, login)
	}
	c.stopFollowing = append(c.stopFollowing, sandbox.Follow(login))
	if state.LoginDir == "" {
		return sandbox.Writable(login)
	}
	ensureFile(inLoginDir, "")
	return append(sandbox.Writable(login), sandbox.Alias(login, inLoginDir)...)
}

func ensureFile(path, text string) {
	if filepath.IsAbs(path) && !exists(path) {
		_ = os.WriteFile(path, []byte(text), 0o600)
	}
}
