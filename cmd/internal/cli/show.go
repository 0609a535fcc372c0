package cli

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/reports"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

func newShow(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [sprint|tag] [document]",
		Short: "Print a sprint's plan, designs, evidence, audit or retro",
		Long: `Print a document of a sprint's record, or all those of a directory. Without a
document, list them. It works on an open sprint, and on a closed one in any clone
that has its tag. A binary file is written only to a pipe or a file.`,
		Example: `  scrum show
  scrum show plan
  scrum show 3 evidence/US-1
  scrum show sprints/sprint-3/retro.md
  scrum show scrum/sprint-3-close audit`,
		Args:              argCount(0, 2, "name a sprint and a document at most"),
		ValidArgsFunction: a.completeShow,
	}
	addSprintFlag(cmd, defaultSprint)
	addJSONFlag(cmd)
	return a.onRepository(cmd, func(ctx context.Context, repo *gitops.Repository, args []string) error {
		record, wanted, err := findDocument(ctx, repo, cmd.Flag("sprint").Value.String(), args)
		switch {
		case err != nil:
			return err
		case wanted == "":
			return a.listDocuments(ctx, repo, record)
		default:
			return a.printDocuments(ctx, repo, record, wanted)
		}
	})
}

// findDocument works out which record the arguments mean, and which document, if any.
func findDocument(ctx context.Context, repo *gitops.Repository, sprint string, args []string) (_ reports.Record, document string, _ error) {
	if len(args) == 2 || len(args) == 1 && sprint == "" && reports.NamesSprint(ctx, repo, args[0]) {
		if sprint != "" && sprints.ParseID(sprint) != sprints.ParseID(args[0]) {
			return reports.Record{}, "", fmt.Errorf("the argument %q and --sprint %q name two sprints: give one", args[0], sprint)
		}
		sprint, args = args[0], args[1:]
	}
	if len(args) > 0 {
		document = args[0]
	}
	owner, within, isPath := reports.SplitPath(document)
	if isPath && sprint == "" {
		sprint = string(owner)
	}
	record, err := reports.FindRecord(ctx, repo, sprint)
	if err != nil || !isPath {
		return record, document, err
	}
	if record.Sprint != owner {
		return record, "", fmt.Errorf("%.80q is not a document of %s: give the path alone", document, record.Sprint)
	}
	return record, within, nil
}

// shownRecord is what `show --json` prints.
type shownRecord struct {
	reports.Record
	Documents []shownDocument `json:"documents"`
}

// shownDocument has neither Text nor Base64 in a listing.
type shownDocument struct {
	Name string `json:"name"`
	// Path is where git finds it in the commit.
	Path   string  `json:"path"`
	Text   *string `json:"text,omitempty"`
	Base64 []byte  `json:"base64,omitempty"`
}

func newShownRecord(record reports.Record, names []string) shownRecord {
	shown := shownRecord{Record: record, Documents: []shownDocument{}}
	for _, name := range names {
		shown.Documents = append(shown.Documents, shownDocument{Name: name, Path: path.Join(record.Sprint.Dir(), name)})
	}
	return shown
}

func (a *app) listDocuments(ctx context.Context, repo *gitops.Repository, record reports.Record) error {
	names, err := record.Documents(ctx, repo)
	switch {
	case err != nil:
		return err
	case a.asJSON:
		return a.printJSON(newShownRecord(record, names))
	case len(names) == 0:
		fmt.Fprintf(a.stderr, "%s has no documents yet.\n", record.Sprint)
		return nil
	}
	fmt.Fprintf(a.stderr, "The documents of %s. To read one: scrum show %s <document>\n", record.Sprint, record.Sprint.Short())
	for _, name := range names {
		fmt.Fprintln(a.stdout, templates.Line(name))
	}
	return nil
}

func (a *app) printDocuments(ctx context.Context, repo *gitops.Repository, record reports.Record, wanted string) error {
	names, err := record.Select(ctx, repo, wanted)
	if err != nil {
		return err
	}
	shown := newShownRecord(record, names)
	for i, name := range names {
		content, err := record.Read(ctx, repo, name)
		if err != nil {
			return err
		}
		if isBinary(name, content) {
			shown.Documents[i].Base64 = content
		} else {
			shown.Documents[i].Text = new(string(content))
		}
	}
	switch {
	case a.asJSON:
		return a.printJSON(shown)
	case len(names) == 1:
		return a.printDocument(shown.Documents[0])
	default:
		a.printDirectory(shown.Documents)
		return nil
	}
}

// isBinary is false for any Markdown, so that no byte in an agent's report gets it printed raw.
func isBinary(name string, content []byte) bool {
	return path.Ext(name) != ".md" && (bytes.IndexByte(content, 0) >= 0 || !utf8.Valid(content))
}

func (a *app) printDocument(document shownDocument) (err error) {
	switch {
	case document.Text != nil:
		_, err = fmt.Fprint(a.stdout, *document.Text)
	case a.binary == nil:
		err = sprints.Refuse("%s is a binary file, which a terminal cannot show: add `> %s` to the command", templates.Line(document.Name), templates.Line(path.Base(document.Name)))
	default:
		_, err = a.binary.Write(document.Base64)
	}
	return err
}

func (a *app) printDirectory(documents []shownDocument) {
	for i, document := range documents {
		if i > 0 {
			fmt.Fprintln(a.stdout)
		}
		fmt.Fprintf(a.stdout, "==> %s <==\n", templates.Line(document.Name))
		if document.Text == nil {
			fmt.Fprintf(a.stdout, "A binary file of %d bytes: name it to write it to a pipe or a file.\n", len(document.Base64))
		} else {
			fmt.Fprintln(a.stdout, strings.TrimRight(*document.Text, "\n"))
		}
	}
}

// completeShow offers sprints and tags, and the documents of the sprint that is named so far.
func (a *app) completeShow(cmd *cobra.Command, args []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
	ctx, sprint := cmd.Context(), cmd.Flag("sprint").Value.String()
	_ = a.inRepository(ctx, func(repo *gitops.Repository) error {
		if len(args) == 0 && sprint == "" {
			ids, _ := reports.Sprints(ctx, repo)
			offers = append(toStrings(ids...), a.valuesOf(cmd, nil, "tag")...)
		}
		record, document, err := findDocument(ctx, repo, sprint, args)
		if err != nil || document != "" {
			return err
		}
		names, err := record.Documents(ctx, repo)
		for _, name := range names {
			if dir := path.Dir(name); dir != "." && !slices.Contains(offers, templates.Line(dir)) {
				offers = append(offers, templates.Line(dir))
			}
			offers = append(offers, templates.Line(name))
		}
		return err
	})
	return slices.DeleteFunc(offers, func(offer string) bool { return !strings.HasPrefix(offer, typed) }), cobra.ShellCompDirectiveNoFileComp
}
