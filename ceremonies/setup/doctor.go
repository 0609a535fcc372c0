package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Health is the status of one thing that a sprint needs.
type Health string

// The statuses. Only a fault keeps a sprint from running.
const (
	Healthy Health = "ok"
	Warning Health = "warning"
	Fault   Health = "fault"
)

// Diagnosis is the doctor's finding on one subject.
type Diagnosis struct {
	Subject string `json:"subject"`
	Health  Health `json:"status"`
	Detail  string `json:"detail"`
	Fix     string `json:"fix,omitempty"`
}

// DoctorOptions say what the doctor looks at.
type DoctorOptions struct {
	Flags config.Flags
	// SkipChecks names the checks without running them.
	SkipChecks bool
	// Report gets each diagnosis as it is made.
	Report func(Diagnosis)
	// Note, if set, is told what the doctor is waiting for.
	Note func(string)
}

// Doctor examines all that a sprint in dir would need. It calls no model.
// A fault does not end it: it goes on with what it can.
func Doctor(ctx context.Context, dir string, opts DoctorOptions) {
	repo, err := gitops.OpenProject(ctx, dir)
	files := os.DirFS(dir)
	if err != nil {
		opts.Report(faultIn("git", err))
	} else {
		defer repo.Close()
		dir, files = repo.Root, settings.Files(ctx, repo)
		opts.Report(examineGit(ctx, repo))
		opts.Report(examineIdentity(ctx, repo))
	}
	c, diagnosis := examineConfig(files, opts.Flags)
	opts.Report(diagnosis)
	if diagnosis.Health == Fault {
		return
	}
	examineAgents(ctx, &c, dir, opts.Report)
	if c.Fleet.On() && repo != nil {
		diagnosis = examineFleet(ctx, repo, c)
	} else {
		diagnosis = examineSandbox(ctx, c.Sandbox)
	}
	opts.Report(diagnosis)
	if repo == nil {
		return
	}
	opts.Report(examineDisk(repo, c.Workspace))
	opts.Report(examineGitHub(ctx, repo, c))
	opts.SkipChecks = opts.SkipChecks || diagnosis.Health == Fault
	examineChecks(ctx, repo, c, opts)
}

func faultIn(subject string, err error) Diagnosis {
	if advised, ok := errors.AsType[*advice.Error](err); ok {
		return Diagnosis{subject, Fault, advised.Cause, advised.Fix}
	}
	return Diagnosis{subject, Fault, err.Error(), "fix that, and run `scrum doctor` again"}
}

func healthy(subject, format string, args ...any) Diagnosis {
	return Diagnosis{Subject: subject, Health: Healthy, Detail: fmt.Sprintf(format, args...)}
}

func examineGit(ctx context.Context, repo *gitops.Repository) Diagnosis {
	base, _, err := settings.Base(ctx, repo, "")
	if err != nil {
		return faultIn("git", err)
	}
	return healthy("git", "%s, at %s", repo.Root, base.Short())
}

func examineIdentity(ctx context.Context, repo *gitops.Repository) Diagnosis {
	if err := repo.CheckIdentity(ctx); err != nil {
		return faultIn("identity", err)
	}
	return healthy("identity", "git has a name and an address to commit with")
}

func examineConfig(files fs.FS, flags config.Flags) (config.Config, Diagnosis) {
	c, origins, err := settings.ReadConfig(files)
	if err == nil {
		_, err = settings.Templates(files)
	}
	if err == nil {
		c = config.Settings{Config: c}.WithFlags(flags).Config
		err = config.Validate(c)
	}
	if err != nil {
		return c, Diagnosis{"configuration", Fault, err.Error(), "correct that, and run `scrum doctor` again for the rest"}
	}
	var names []string
	for _, origin := range origins {
		names = append(names, origin.File)
	}
	slices.Sort(names)
	if len(names) == 0 {
		return c, healthy("configuration", "the defaults, and what is detected")
	}
	return c, healthy("configuration", "%s", strings.Join(slices.Compact(names), ", "))
}

func examineSandbox(ctx context.Context, setting config.Sandbox) Diagnosis {
	if setting == config.SandboxOff {
		return Diagnosis{"sandbox", Warning, "it is off, so agents can write wherever you can", "set `sandbox: auto`"}
	}
	bwrap, err := sandbox.Find(ctx)
	missing, unavailable := errors.AsType[*advice.Error](err)
	switch {
	case !unavailable:
		return healthy("sandbox", "%s works", bwrap)
	case setting == config.SandboxOn:
		return Diagnosis{"sandbox", Fault, "it is on, but " + missing.Cause, missing.Fix}
	default:
		return Diagnosis{"sandbox", Warning, missing.Cause + ", so agents can write wherever you can", missing.Fix}
	}
}

func examineFleet(ctx context.Context, repo *gitops.Repository, c config.Config) Diagnosis {
	var users []gitops.Range
	// The lack of a commit has been reported already.
	if head, err := repo.Resolve(ctx, "HEAD"); err == nil {
		users = []gitops.Range{{To: head}}
	}
	if err := runner.Scratch(ctx, repo, c, func(jobs runner.Runner) error { return jobs.Ready(ctx, users) }); err != nil {
		return faultIn("fleet", err)
	}
	return healthy("fleet", "%s answers, %s takes pushes, and a worker serves each queue (%s)", c.Fleet.Address, c.Fleet.Remote, strings.Join(c.Fleet.AllQueues(), ", "))
}

// A build is likely to fail below littleSpace, and almost certain to below noSpace.
const (
	littleSpace = 2 << 30
	noSpace     = 100 << 20
)

func examineDisk(repo *gitops.Repository, workspace config.Workspace) Diagnosis {
	dir, free, err := pool.TightestDisk(repo, workspace)
	if err != nil {
		return faultIn("disk", err)
	}
	d := healthy("disk", "%.1f GiB free for %s", float64(free)/(1<<30), dir)
	if free < littleSpace {
		d.Health, d.Fix = Warning, "free some space there; workspace.root moves the worktrees, and TMPDIR the temporary files"
	}
	if free < noSpace {
		d.Health = Fault
	}
	return d
}

const gitHubTimeout = 20 * time.Second

func examineGitHub(ctx context.Context, repo *gitops.Repository, c config.Config) Diagnosis {
	if _, err := repo.Remote(ctx, c.PR.Remote); err != nil && !c.ChecksRemotely() {
		return healthy("github", "there is no remote %s, and only pull requests need one", c.PR.Remote)
	}
	ctx, cancel := context.WithTimeout(ctx, gitHubTimeout)
	defer cancel()
	d := Diagnosis{Subject: "github", Health: Warning}
	if c.ChecksRemotely() {
		d.Health = Fault
	}
	switch hub, err := pullrequest.Connect(ctx, repo, c.PR, nil); {
	case err != nil:
		d.Detail, d.Fix = err.Error(), "pull requests need pr.remote to be on GitHub, and GH_TOKEN or `gh auth login`"
	case !hub.Access.CanPush:
		d.Detail, d.Fix = fmt.Sprintf("%s may not push to %s", hub.Access.Login, hub.Repo), "get write access, or point pr.remote at a repository where you have it"
	default:
		return healthy("github", "%s may push to %s", hub.Access.Login, hub.Repo)
	}
	return d
}

func examineAgents(ctx context.Context, c *config.Config, root string, report func(Diagnosis)) {
	if err := settings.DetectAgent(c, root, nil); err != nil {
		report(faultIn("agent", err))
	}
	for _, name := range settings.LocalAgents(*c) {
		report(examineAgent(ctx, *c, name, root))
	}
	if unpriced := settings.Unpriced(*c); len(unpriced) > 0 {
		report(Diagnosis{"prices", Warning,
			fmt.Sprintf("no cost is known for %s, so budget.tokens caps those calls and budget.usd does not", strings.Join(unpriced, ", ")),
			"add `prices: {<agent or model>: {input: <dollars>, output: <dollars>}}`, for a million tokens each"})
	}
}

func examineAgent(ctx context.Context, c config.Config, name, root string) Diagnosis {
	subject, agent := "agent "+name, c.AgentNamed(name)
	err := agents.Check(name, agent, root)
	if err == nil {
		err = settings.CheckVendor(ctx, c, name)
	}
	if unusable, ok := errors.AsType[*agents.UnusableError](err); ok {
		return Diagnosis{subject, Fault, unusable.Cause, unusable.Fix}
	}
	status := agents.Inspect(ctx, agent, os.Environ())
	if status.Tested == "" {
		return healthy(subject, "its program is installed")
	}
	version := "version " + cmp.Or(status.Version, "unknown")
	if status.Version != status.Tested {
		version += " (tested: " + status.Tested + ")"
	}
	switch status.Login {
	case call.LoginFound:
		return healthy(subject, "%s, with a login; %s", version, billing(status))
	case call.LoginMissing:
		return Diagnosis{subject, Fault, version + ", without a login", status.Fix}
	default:
		finding := version + "; only a paid call would show whether it is logged in"
		if status.Billed != "" {
			finding += "; " + billing(status)
		}
		return Diagnosis{subject, Warning, finding, "run it once yourself"}
	}
}

// billing says who pays for an agent's calls.
func billing(status agents.Status) string {
	switch {
	case status.Billed == "":
		return "it does not say who is billed"
	case status.FlatRate:
		return "calls are billed to " + status.Billed + " at a flat rate, so budget.tokens caps them unless you set dollars"
	case status.Unused != "":
		return "calls are billed to " + status.Billed + ", and not to " + status.Unused
	default:
		return "calls are billed to " + status.Billed
	}
}
