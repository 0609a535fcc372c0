package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/maintenance"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/overview"
)

// receipt is what --json prints for a command that acts, and for any that fails.
type receipt struct {
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
	// Message is what the command prints without --json, and Result the last line of one that drove a sprint.
	Message string `json:"message,omitempty"`
	Result  string `json:"result,omitempty"`

	Trust      *trustReceipt           `json:"trust,omitempty"`
	Measured   *measureReceipt         `json:"measured,omitempty"`
	Plan       *planReceipt            `json:"plan,omitempty"`
	Estimate   *estimate.Estimate      `json:"estimate,omitempty"`
	Change     *sprints.Change         `json:"change,omitempty"`
	Released   []backlog.StoryID       `json:"released,omitzero"`
	Saved      []maintenance.SavedWork `json:"saved,omitzero"`
	Spec       *rebindReceipt          `json:"spec,omitempty"`
	Sent       *sendReceipt            `json:"sent,omitempty"`
	Messages   []sprints.Message       `json:"messages,omitzero"`
	Taken      *steer.Taken            `json:"taken,omitempty"`
	Reconciled *steer.Reconciled       `json:"reconciled,omitempty"`

	// Sprint is the state that the command left, or that made it refuse.
	Sprint *overview.Sprint `json:"sprint,omitempty"`

	// own means that the command prints JSON of its own.
	own     bool
	about   sprints.ID
	message strings.Builder
	to      io.Writer
}

// addJSONFlag is for a command that prints JSON of its own, and a receipt only if it fails.
func addJSONFlag(cmd *cobra.Command) { cmd.Flags().Bool("json", false, "print JSON") }

// show prints the result of such a command, as JSON or as text.
func show[T any](a *app, result T, asText func(io.Writer, T)) error {
	if a.asJSON {
		return a.printJSON(result)
	}
	asText(a.stdout, result)
	return nil
}

// offerJSON gives --json to every command that has none of its own.
func (a *app) offerJSON(root *cobra.Command) {
	root.PersistentFlags().Bool("json", false, "print JSON")
	a.receipt.to = a.stdout
	if a.asJSON {
		root.SetOut(&a.receipt.message)
	}
}

// routeOutput sends what a command prints into its receipt, if it is to print one.
func (a *app) routeOutput(cmd *cobra.Command) {
	r, root := &a.receipt, cmd.Root()
	a.asJSON, _ = cmd.Flags().GetBool("json")
	r.own = cmd.Flags().Lookup("json") != root.PersistentFlags().Lookup("json")
	if a.asJSON && !r.own {
		a.stdout, a.interactive = &r.message, false
	}
	root.SetOut(a.stdout)
}

// asksForJSON stands in for the parsed flag where no command gets to run: on bad usage, and for --help.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

// printReceipt ends a command's output: with the receipt if it was given --json, or else with its result, if any.
func (a *app) printReceipt(ctx context.Context, failure error) {
	r, reported := &a.receipt, errors.Is(failure, errReported)
	if !a.asJSON || r.own && (failure == nil || reported) {
		if r.Result != "" {
			fmt.Fprintln(a.stdout, r.Result)
		}
		return
	}
	r.OK, r.Message = failure == nil, strings.TrimSpace(r.message.String())
	if failure != nil && !reported {
		r.Error = failure.Error()
	}
	ctx = context.WithoutCancel(ctx)
	if r.about != "" && !r.about.IsPlan() {
		// A sprint that cannot be read is what the error is about.
		_ = a.inRepository(ctx, func(repo *gitops.Repository) error {
			sprint, err := inspect.Status(ctx, repo, r.about)
			if err == nil {
				r.Sprint = &sprint
			}
			return err
		})
	}
	a.stdout = r.to
	_ = a.printJSON(r)
}
