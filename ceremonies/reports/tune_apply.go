package reports

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func withRules(text string, rules []string) string {
	for _, rule := range rules {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += "- " + rule + "\n"
	}
	return text
}

// unified is a diff that `git apply` takes.
func unified(name, before, after string) string {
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
	folder := path.Dir(config.Path)
	_, committed := fs.Stat(settings.SettingsFiles(ctx, repo), folder)
	if _, err := checkout.Stat(folder); err != nil && committed == nil {
		return sprints.Refusal("this checkout lacks " + folder + ", and a new one would hide the committed settings: run `git sparse-checkout add " + folder + "`, or restore it")
	}
	if err := checkout.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	// A name that starts with a dot is no template, should this be cut short.
	draft := path.Join(path.Dir(name), "."+path.Base(name))
	if err := checkout.WriteFile(draft, []byte(text), 0o644); err != nil {
		return err
	}
	return checkout.Rename(draft, name)
}

func proposalPath(repo *gitops.Repository, role roles.Role) string {
	return filepath.Join(journal.Folder(repo, runner.PlaceOf(roles.Tuner)), string(role)+".json")
}

// lastProposal returns fs.ErrNotExist where none is left to apply.
func lastProposal(repo *gitops.Repository, role roles.Role) (proposal Proposal, err error) {
	if err = jsonfile.Read(proposalPath(repo, role), &proposal); err != nil && !errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the last proposal cannot be read: `scrum tune %s` makes a new one", role)
	}
	return proposal, err
}

// keepProposal saves a proposal that is left to apply, and forgets any other.
func keepProposal(repo *gitops.Repository, proposal Proposal) error {
	if proposal.Applied || len(proposal.Rules) == 0 {
		return os.RemoveAll(proposalPath(repo, proposal.Role))
	}
	return jsonfile.Write(proposalPath(repo, proposal.Role), proposal)
}
