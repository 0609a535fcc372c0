package reports

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
	"github.com/scrum-cli/scrum/templates/data"
)

// recentSprints is how far back tuning looks, unless it is told.
const recentSprints = 5

// TuneOptions say whose prompt to tune.
type TuneOptions struct {
	Role roles.Role
	// Since is as for a retro.
	Since string
	// Apply writes the last proposal for the role, or a new one if there is none.
	Apply bool
	Flags config.Flags
	// Note, which may be nil, receives progress messages.
	Note func(string)
}

// Proposal is a change to a role's prompt, and the reasons for it.
type Proposal struct {
	Role       roles.Role           `json:"role"`
	Candidates []stats.Candidate    `json:"candidates,omitempty"`
	Evidence   []stats.SprintRework `json:"evidence,omitempty"`
	Reasoning  string               `json:"reasoning,omitempty"`
	// Rules is empty where nothing is to change. Diff adds them to the file at Path.
	Rules   []string `json:"rules,omitempty"`
	Path    string   `json:"path"`
	Diff    string   `json:"diff,omitempty"`
	Applied bool     `json:"applied"`
	// Spent is what this command cost.
	Spent calls.Spend `json:"-"`
}

// Candidates lists the roles that failed in one way more than once, in the
// recent sprints or since the one given.
func Candidates(ctx context.Context, repo *gitops.Repository, start string) ([]stats.Candidate, error) {
	all, err := recent(ctx, repo, start)
	return seriesOf(all).Candidates(), err
}

func recent(ctx context.Context, repo *gitops.Repository, start string) ([]Past, error) {
	all, err := allPast(ctx, repo)
	switch {
	case err != nil:
		return nil, err
	case start != "" || len(all) == 0:
		return since(ctx, repo, all, start)
	default:
		return all[max(len(all)-recentSprints, 0):], nil
	}
}

// Tune proposes rules for a role's prompt. It changes the user's checkout only
// with Apply, and asks no agent about a role that is not a candidate.
func Tune(ctx context.Context, repo *gitops.Repository, opts TuneOptions) (Proposal, error) {
	if !slices.Contains(roles.All(), opts.Role) {
		return Proposal{}, fmt.Errorf("unknown role %q: `scrum tune` lists those that are worth tuning", templates.Line(string(opts.Role)))
	}
	// What is applied is what the user has read, and a model would not say the same twice.
	proposal, err := lastProposal(repo, opts.Role)
	if !opts.Apply || errors.Is(err, fs.ErrNotExist) {
		proposal, err = propose(ctx, repo, opts)
	}
	if err != nil {
		return proposal, err
	}
	before, err := settings.ReadText(settings.Files(ctx, repo), proposal.Path, config.MaxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return proposal, err
	}
	proposal.Rules = lessons.NewRules(lessons.Notebook(before), proposal.Rules)
	after := withRules(before, proposal.Rules)
	proposal.Diff = unifiedDiff(proposal.Path, before, after)
	if !opts.Apply || len(proposal.Rules) == 0 {
		return proposal, saveProposal(repo, proposal)
	}
	if err := writeSetting(ctx, repo, proposal.Path, after); err != nil {
		return proposal, err
	}
	proposal.Applied = true
	return proposal, saveProposal(repo, proposal)
}

func propose(ctx context.Context, repo *gitops.Repository, opts TuneOptions) (Proposal, error) {
	proposal := Proposal{Role: opts.Role, Path: path.Join(templates.Dir, templates.Rules(opts.Role))}
	all, err := recent(ctx, repo, opts.Since)
	if err != nil {
		return proposal, err
	}
	if proposal.Candidates, proposal.Evidence = seriesOf(all).RepeatedBy(opts.Role); len(proposal.Candidates) == 0 {
		return proposal, nil
	}
	settings, err := settings.LoadForAgents(ctx, repo, opts.Flags, opts.Note)
	if err != nil {
		return proposal, err
	}
	example, err := templates.ExamplePrompt(opts.Role, settings)
	if err != nil {
		return proposal, err
	}
	tuning := data.NewTuning(opts.Role, example, proposal.Candidates, proposal.Evidence)
	question := caller.Question{
		Assignee: calls.Assignee{Role: roles.Tuner}, Task: templates.Tune, Lacks: lacksRules,
		With: func(p *data.Prompt) { p.Tuning = tuning },
	}
	latest := proposal.Evidence[len(proposal.Evidence)-1].Sprint
	about := all[slices.IndexFunc(all, func(p Past) bool { return p.Sprint == latest })]
	answer, spent, err := about.consultation(settings, question, opts.Note).Ask(ctx, repo)
	if stop, ok := errors.AsType[*sprints.Stop](err); ok {
		err = sprints.Refusal("the tuner proposed nothing: " + stop.Detail)
	}
	proposal.Reasoning, proposal.Spent = answer.Prose, spent
	if answer.Verdict == verdicts.Proposed {
		proposal.Rules = report.Items(answer.Text, "RULE")
	}
	return proposal, err
}

func lacksRules(answer caller.Report) string {
	if answer.Verdict == verdicts.Proposed && len(report.Items(answer.Text, "RULE")) == 0 {
		return "it proposes a change, and has no line `- RULE: <text>`"
	}
	return ""
}

func withRules(text string, rules []string) string {
	for _, rule := range rules {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += "- " + rule + "\n"
	}
	return text
}

// unifiedDiff is a diff that `git apply` takes.
func unifiedDiff(name, before, after string) string {
	from := "a/" + name
	if before == "" {
		from = "/dev/null"
	}
	_, patch, _ := strings.Cut(string(diff.Diff(from, []byte(before), "b/"+name, []byte(after))), "\n")
	return patch
}

// writeSetting replaces a file in the user's checkout, and follows no link out of it.
func writeSetting(ctx context.Context, repo *gitops.Repository, name, text string) error {
	checkout, err := os.OpenRoot(repo.Root)
	if err != nil {
		return err
	}
	defer checkout.Close()
	dir := path.Dir(config.Path)
	_, committed := fs.Stat(settings.Files(ctx, repo), dir)
	if _, err := checkout.Stat(dir); err != nil && committed == nil {
		return sprints.Refusal("this checkout lacks " + dir + ", and a new one would hide the committed settings: run `git sparse-checkout add " + dir + "`, or restore it")
	}
	if err := checkout.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	// Templates skip dot files, so an interrupted write does no harm.
	draft := path.Join(path.Dir(name), "."+path.Base(name))
	if err := checkout.WriteFile(draft, []byte(text), 0o644); err != nil {
		return err
	}
	return checkout.Rename(draft, name)
}

func proposalPath(repo *gitops.Repository, role roles.Role) string {
	return filepath.Join(journal.Dir(repo, runner.IDOf(roles.Tuner)), string(role)+".json")
}

// lastProposal returns fs.ErrNotExist where none is left to apply.
func lastProposal(repo *gitops.Repository, role roles.Role) (proposal Proposal, err error) {
	if err = jsonfile.Read(proposalPath(repo, role), &proposal); err != nil && !errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the last proposal cannot be read: `scrum tune %s` makes a new one", role)
	}
	return proposal, err
}

// saveProposal saves a proposal that is left to apply, and forgets any other.
func saveProposal(repo *gitops.Repository, proposal Proposal) error {
	if proposal.Applied || len(proposal.Rules) == 0 {
		return os.RemoveAll(proposalPath(repo, proposal.Role))
	}
	return jsonfile.Write(proposalPath(repo, proposal.Role), proposal)
}
