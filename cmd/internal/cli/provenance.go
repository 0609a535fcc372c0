package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/provenance"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/manifest"
	"github.com/scrum-cli/scrum/templates"
)

// maxDetails is how many faults of one check are printed. The JSON has them all.
const maxDetails = 20

func newVerify(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [tag|sprint]",
		Short: "Check a close tag against the history, in any clone",
		Long: `Check that a close tag holds: that its manifest and documents are unchanged, that
the tagged code is the audited code, and that every change to it is a clean merge
of a commit on record. A plain clone is enough. The default is the newest close tag.

Exits 0 where the tag holds, and 1 where it does not.

Nothing that the tag names is run without --rerun. With it, the tag's commands
run with your rights, so use it only on code that you would build.`,
		Example: `  scrum verify
  scrum verify scrum/sprint-3-close --rerun
  scrum verify 3 --json`,
		Args: argCount(0, 1, "name one tag at most"),
	}
	rerun := cmd.Flags().Bool("rerun", false, "also run the tag's checks, and each story's tests without its code")
	addJSONFlag(cmd)
	return a.onName(cmd, "the newest with a close tag", func(ctx context.Context, repo *gitops.Repository, name string) error {
		result, err := provenance.Verify(ctx, repo, provenance.VerifyOptions{Name: name, Rerun: *rerun, Note: a.note})
		if err != nil && ctx.Err() != nil {
			return sprints.Refusal("interrupted, so the tag is not verified")
		} else if err != nil {
			return err
		}
		if err := show(a, result, printVerification); err != nil || result.Holds {
			return err
		}
		return errReported
	})
}

func printVerification(w io.Writer, result provenance.Verification) {
	for _, check := range result.Checks {
		details := check.Details
		if more := len(details) - maxDetails; more > 0 {
			details = append(details[:maxDetails:maxDetails], fmt.Sprintf("and %d more, which --json lists", more))
		}
		for _, detail := range details {
			fmt.Fprintf(w, "%-8s %-11s %s\n", check.Result, check.Name, templates.Line(detail))
		}
	}
	if len(result.Criteria) > 0 {
		fmt.Fprintln(w)
		output.Criteria(w, "", result.Criteria)
	}
	if !result.Holds {
		fmt.Fprintf(w, "\n%s does not hold.\n", templates.Line(result.Tag))
		return
	}
	fmt.Fprintln(w, "\nNot proved:")
	for _, caveat := range result.NotProved {
		fmt.Fprintf(w, "  - %s\n", templates.Line(caveat))
	}
	fmt.Fprintf(w, "\n%s holds.\n", result.Tag)
}

func newWhy(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why <file>[:line]",
		Short: "Name the sprint, story, criteria and evidence behind a line",
		Long: `Name the sprint and the story that wrote a line, with the story's criteria,
the audit's rulings on them and its evidence. Without a line, list every story
that changed the file or directory. A plain clone with the close tag is enough,
before the merge and after a squash too.

Exits 1 for what comes from no sprint.`,
		Example: `  scrum why src/export.go:42
  scrum why src/export.go --json`,
		Args: argCount(1, 1, "name one file, as in src/export.go:42"),
	}
	addJSONFlag(cmd)
	return a.onRepository(cmd, func(ctx context.Context, repo *gitops.Repository, args []string) error {
		path, line, err := a.locate(repo, args[0])
		if err != nil {
			return err
		}
		answer, err := provenance.Why(ctx, repo, path, line)
		if err != nil {
			return err
		}
		if err := show(a, answer, printExplanation); err != nil || len(answer.Sources) > 0 {
			return err
		}
		return errReported
	})
}

// fileAndLine also takes the column and the colon that compilers and grep add.
var fileAndLine = regexp.MustCompile(`(?s)^(.+?):(-?\d+)(?::\d+)?:?$`)

// locate splits a place as the user gives it, and makes its path relative to the repository.
func (a *app) locate(repo *gitops.Repository, place string) (path string, line int, err error) {
	dir, err := filepath.Abs(a.dir)
	if err != nil {
		return "", 0, err
	}
	path = place
	if !filepath.IsAbs(path) {
		path = filepath.Join(resolved(dir), path)
	}
	if _, err := os.Lstat(path); err != nil && fileAndLine.MatchString(place) {
		parts := fileAndLine.FindStringSubmatch(place)
		if line, err = strconv.Atoi(parts[2]); err != nil || line < 1 {
			return "", 0, fmt.Errorf("invalid line number %s: lines count from 1", parts[2])
		}
		path = strings.TrimSuffix(path, place[len(parts[1]):])
	}
	path, err = filepath.Rel(repo.Root, filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path)))
	if err != nil || !filepath.IsLocal(path) {
		return "", 0, fmt.Errorf("%s is outside the repository at %s", place, repo.Root)
	}
	return path, line, nil
}

// resolved follows the links in as much of a directory's path as exists, as git did for the repository's.
func resolved(dir string) string {
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		return target
	}
	return filepath.Join(resolved(filepath.Dir(dir)), filepath.Base(dir))
}

func printExplanation(w io.Writer, answer provenance.Explanation) {
	place := answer.Path
	if answer.Line > 0 {
		place += ":" + strconv.Itoa(answer.Line)
	}
	if answer.Commit != "" {
		place += " (last changed in " + answer.Commit.Short() + ")"
	}
	if len(answer.Sources) == 0 {
		place += " comes from no closed sprint."
	}
	fmt.Fprintln(w, place)
	for _, source := range answer.Sources {
		printSource(w, source)
	}
	for _, note := range answer.Notes {
		fmt.Fprintf(w, "\n%s\n", templates.Line(note))
	}
}

func printSource(w io.Writer, source provenance.Source) {
	const labelWidth = 10
	row := func(label, format string, args ...any) {
		fmt.Fprintf(w, "%-*s%s\n", labelWidth, label, templates.Line(fmt.Sprintf(format, args...)))
	}
	fmt.Fprintln(w)
	row("Sprint:", "%s: %s", source.Sprint, source.Goal)
	if source.Open {
		row("Tag:", "none yet: the sprint is open")
	} else {
		row("Tag:", "%s", cmp.Or(source.Tag, "not in this clone, so `scrum verify` cannot check the record"))
	}
	merge, story := source.Merge, source.Story
	switch {
	case merge == nil:
		return
	case story == nil:
		row("Story:", "none: the user adopted %s from outside the sprint, with the checks and the audit but no review", merge.Work.Short())
		return
	case merge.Kind == manifest.Removal:
		row("Story:", "%s: %s", story.ID, story.Title)
		row("Dropped:", "this comes from taking the story off the branch again, in %s", merge.Commit.Short())
		return
	}
	row("Story:", "%s (%s): %s", story.ID, story.Kind, story.Title)
	if story.Dropped {
		row("Dropped:", "the story was taken off the branch again, and not audited")
	}
	for _, criterion := range story.Criteria {
		row("", "%s: %s", criterion.ID, criterion.Text)
		if criterion.Ruling != "" {
			fmt.Fprintf(w, "%12saudit: %s\n", "", strings.TrimSuffix(templates.Line(string(criterion.Ruling)+" — "+criterion.Evidence), " —"))
		}
	}
	row("Landed:", "%s, as %s", merge.Work.Short(), merge.Commit.Short())
	if story.Proof != nil {
		row("Proof:", "%s", strings.TrimSuffix(story.Proof.Strength.Describe()+": "+strings.Join(story.Proof.RedToGreen, ", "), ": "))
	}
	if len(story.Tests) > 0 {
		output.Criteria(w, strings.Repeat(" ", labelWidth), story.Tests)
	}
	for _, warning := range story.Warnings {
		row("Warning:", "%s", warning)
	}
	row("Verdicts:", "%s", verdictsOf(*merge))
	if merge.ReviewReason != "" {
		row("Review:", "%s, since %s", merge.Review, merge.ReviewReason)
	}
	row("Evidence:", "git show %s:%s/summary.md", cmp.Or(source.Tag, source.Record.Short()), story.Evidence)
}

func verdictsOf(merge manifest.Merge) string {
	var verdicts []string
	for _, review := range merge.Reviews {
		switch {
		case review.Role.OnPanel():
		case review.Worst != "":
			verdicts = append(verdicts, fmt.Sprintf("%s %s (worst: %s)", review.Role, review.Verdict, review.Worst))
		default:
			verdicts = append(verdicts, fmt.Sprintf("%s %s", review.Role, review.Verdict))
		}
	}
	if merge.Panel != nil {
		panel := "panel"
		if merge.Review == config.LeanReview {
			panel = "lean panel"
		}
		verdicts = append(verdicts, fmt.Sprintf("%s %s (%s)", panel, merge.Panel.Verdict, merge.Panel.Share()))
	}
	if merge.ByUser {
		verdicts = append(verdicts, "handed in by the user")
	}
	if merge.Accepted {
		verdicts = append(verdicts, "accepted by the user")
	}
	for _, review := range merge.Reviews {
		if review.Carried != "" {
			verdicts = append(verdicts, "with verdicts carried over from "+review.Carried.Short())
			break
		}
	}
	return strings.Join(verdicts, ", ")
}
