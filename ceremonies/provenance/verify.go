package provenance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/manifest"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/templates"
)

// VerifyOptions say what to verify.
type VerifyOptions struct {
	// Name is a close tag or a sprint's id. Empty means the newest close tag.
	Name string
	// Rerun runs the commands that the tag names, if every other check passes.
	Rerun bool
	// Note, which may be nil, announces each run before it starts.
	Note func(string)
}

// Verification is the result of checking a close tag.
type Verification struct {
	Tag   string `json:"tag"`
	Holds bool   `json:"holds"`
	// Commit, Sprint, Goal and Base are empty where they could not be read.
	Commit gitops.Hash `json:"commit,omitempty"`
	Sprint sprints.ID  `json:"sprint,omitempty"`
	Goal   string      `json:"goal,omitempty"`
	Base   gitops.Hash `json:"base,omitempty"`
	// Checks end early where one leaves nothing for the rest to check.
	Checks []Check `json:"checks"`
	// Criteria are the delivered stories' criteria with their tests, as a rerun measured them.
	Criteria pipeline.Table `json:"criteria,omitempty"`
	// NotProved lists what even a valid tag does not prove.
	NotProved []string `json:"not_proved"`
}

// Check is one thing that a close tag must meet.
type Check struct {
	Name   string `json:"name"`
	Result Result `json:"result"`
	// Details are the faults of a check that failed, and otherwise one phrase.
	Details []string `json:"details"`
}

// Result is how a Check ended.
type Result string

// The results. Only Failed makes a tag invalid.
const (
	Passed  Result = "ok"
	Failed  Result = "failed"
	Skipped Result = "skipped"
)

func skipped(why string) Check { return Check{Result: Skipped, Details: []string{why}} }

func failed(format string, args ...any) Check {
	return Check{Result: Failed, Details: []string{fmt.Sprintf(format, args...)}}
}

// passedUnless passes with the phrase if there is no fault.
func passedUnless(faults []string, format string, args ...any) Check {
	if len(faults) > 0 {
		return Check{Result: Failed, Details: faults}
	}
	return Check{Result: Passed, Details: []string{fmt.Sprintf(format, args...)}}
}

// verifier checks one tag. Each step fills in what later ones need.
type verifier struct {
	VerifyOptions
	// userConfig is the user's configuration. It confines a rerun, since a tag may be anyone's.
	userConfig config.Config
	repo       *gitops.Repository
	report     Verification

	id       sprints.ID
	tag      gitops.Tag
	commit   gitops.Commit
	manifest manifest.Manifest
	digest   manifest.Digest
	// chain is the first-parent history from the base to the tag, without the base.
	chain []gitops.Commit
}

type step struct {
	name  string
	check func(context.Context) (Check, error)
	// required means that later steps need this one to have passed.
	required bool
}

// Verify checks a close tag against the repository's history. A tag that is
// missing or invalid is not an error: the Verification says why. A repository
// without any close tag is a sprints.Refusal, and so is a rerun of a tag that has
// no commands. Cancelling ctx ends a rerun, which leaves nothing behind.
func Verify(ctx context.Context, repo *gitops.Repository, opts VerifyOptions) (Verification, error) {
	name, err := findTag(ctx, repo, opts.Name)
	if err != nil {
		return Verification{}, err
	}
	v := &verifier{VerifyOptions: opts, repo: repo, report: Verification{Tag: name, Holds: true, NotProved: []string{}}}
	if opts.Rerun {
		if v.userConfig, err = settings.Config(ctx, repo); err != nil {
			return Verification{}, err
		}
	}
	err = v.runSteps(ctx,
		step{"tag", v.checkTag, true},
		step{"manifest", v.checkManifest, true},
		step{"message", v.checkMessage, false},
		step{"signature", v.checkSignature, false},
		step{"documents", v.checkDocuments, false},
		step{"product", v.checkProduct, false},
		step{"audit", v.checkAudit, false},
		step{"verdicts", v.checkVerdicts, false},
		step{"gates", v.checkGates, false},
		step{"close", v.checkClose, false},
		step{"history", v.checkHistory, true},
		step{"merges", v.checkMerges, false},
		step{"commits", v.checkCommits, false},
	)
	if err == nil && opts.Rerun {
		err = v.rerun(ctx)
	}
	if v.report.Holds {
		v.report.NotProved = v.caveats()
	}
	return v.report, err
}

func (v *verifier) runSteps(ctx context.Context, steps ...step) error {
	for _, step := range steps {
		check, err := step.check(ctx)
		if sprints.IsRefusal(err) {
			check = failed("%v", err)
		} else if err != nil {
			return fmt.Errorf("verify %s (%s): %w", v.report.Tag, step.name, err)
		}
		check.Name = step.name
		v.report.Checks = append(v.report.Checks, check)
		v.report.Holds = v.report.Holds && check.Result != Failed
		if step.required && check.Result != Passed {
			break
		}
	}
	return nil
}

func (v *verifier) caveats() []string {
	var caveats []string
	if !slices.ContainsFunc(v.report.Checks, func(c Check) bool { return c.Name == "signature" && c.Result == Passed }) {
		caveats = append(caveats, "Who made the record. Without a signature by a key that you trust, it can be forged whole.")
	}
	if !v.Rerun && !v.manifest.Settings.Remote {
		caveats = append(caveats, "That the checks and proofs on record pass today. --rerun runs the tag's commands to see.")
	}
	caveats = append(caveats, "That the reviewers and the auditor judged well.")
	return append(caveats, v.manifest.Caveats()...)
}

// findTag returns the name of the tag that the user means, which need not exist.
func findTag(ctx context.Context, repo *gitops.Repository, name string) (string, error) {
	found, err := tags.List(ctx, repo)
	if err != nil {
		return "", err
	}
	if name == "" && len(found) == 0 {
		return "", sprints.Refuse("this repository has no close tag: if a sprint closed in another clone, push its tag there and run `git fetch --tags`")
	}
	if name == "" {
		return found[len(found)-1].Name, nil
	}
	name = strings.TrimPrefix(name, string(gitops.TagRef("")))
	if _, isClose := tags.SprintOf(ctx, repo, name); isClose {
		return name, nil
	}
	id := sprints.ParseID(name)
	if latest := latestTag(found, id); latest != "" {
		return latest, nil
	}
	if _, err := repo.ReadTag(ctx, name); err == nil || errors.Is(err, gitops.ErrLightweight) {
		return name, nil
	}
	return id.Tag(), nil
}

func (v *verifier) checkTag(ctx context.Context) (_ Check, err error) {
	name := v.report.Tag
	var isClose bool
	if v.id, isClose = tags.SprintOf(ctx, v.repo, name); !isClose {
		return failed("%s is not the name of a close tag, such as %s", name, sprints.Numbered(1).Tag()), nil
	}
	switch v.tag, err = v.repo.ReadTag(ctx, name); {
	case errors.Is(err, gitops.ErrNotFound) && v.unclosedHere(ctx):
		return failed("there is no tag %s, since %s has not closed: see `scrum status %[2]s`", name, v.id), nil
	case errors.Is(err, gitops.ErrNotFound):
		found, _ := tags.List(ctx, v.repo)
		if other := latestTag(found, v.id); other != "" {
			return failed("there is no tag %s: the latest close tag of %s is %s", name, v.id, other), nil
		}
		return failed("there is no tag %s: if the sprint closed in another clone, push the tag there and run `git fetch --tags`", name), nil
	case errors.Is(err, gitops.ErrLightweight):
		return failed("%s is a lightweight tag, and a close tag is annotated: if a CI checkout made it so, run `git fetch --force --tags`", name), nil
	case err != nil:
		return Check{}, err
	}
	if v.commit, err = v.repo.ReadCommit(ctx, v.tag.Target); errors.Is(err, gitops.ErrNotFound) {
		return failed("%s does not point at a commit", name), nil
	}
	v.report.Commit = v.commit.Hash
	return passedUnless(nil, "annotated, on %s", v.commit.Hash.Short()), err
}

// latestTag returns the name of a sprint's latest close tag, or "".
func latestTag(found []tags.Tag, id sprints.ID) string {
	for _, tag := range slices.Backward(found) {
		if tag.Sprint == id {
			return tag.Name
		}
	}
	return ""
}

func (v *verifier) unclosedHere(ctx context.Context) bool {
	read := journal.States(ctx, v.repo, []sprints.ID{v.id})
	return len(read) == 1 && read[0].ID != "" && !read[0].Closed()
}

func (v *verifier) checkManifest(ctx context.Context) (_ Check, err error) {
	if v.manifest, v.digest, err = tags.Read(ctx, v.repo, v.commit.Hash, v.id.Dir()); err != nil {
		return Check{}, err
	}
	m := v.manifest
	if m.Sprint != v.id {
		return failed("it is the manifest of %.60q, and not of this tag's sprint", m.Sprint), nil
	}
	if m.Tag != v.report.Tag {
		return failed("it is the manifest of the tag %.100q", m.Tag), nil
	}
	v.report.Sprint, v.report.Goal, v.report.Base = m.Sprint, m.Goal, m.Base
	return passedUnless(nil, "format %d, of %s: %s", m.Format, m.Sprint, templates.Line(m.Goal)), nil
}

func (v *verifier) checkMessage(context.Context) (Check, error) {
	switch message := strings.TrimSpace(v.tag.Message) + "\n"; {
	case !strings.HasSuffix(message, " "+string(v.digest)+"\n"):
		return failed("the tag's message does not bind this manifest, whose digest is %s", v.digest), nil
	case !strings.HasSuffix(message, "\n\n"+v.manifest.Trailers(v.digest)):
		return failed("the tag's message states another sprint or result than the manifest"), nil
	default:
		return passedUnless(nil, "states the result, and binds the manifest by its digest"), nil
	}
}

func (v *verifier) checkSignature(ctx context.Context) (Check, error) {
	if !v.tag.Signed {
		return skipped("the tag is not signed"), nil
	}
	switch signature, err := v.repo.CheckSignature(ctx, v.tag); {
	case err != nil:
		return Check{}, err
	case signature.Status == gitops.SignatureGood:
		return passedUnless(nil, "signed by %s", signature.Signer), nil
	case signature.Status == gitops.SignatureUnknown:
		return skipped("signed with a key that git does not know here: see `git verify-tag " + v.report.Tag + "`"), nil
	default:
		return failed("the signature is bad: see `git verify-tag %s`", v.report.Tag), nil
	}
}

func (v *verifier) checkDocuments(ctx context.Context) (Check, error) {
	entry, err := v.repo.Entry(ctx, v.commit.Hash, v.id.Dir())
	if err != nil {
		return Check{}, err
	}
	present, err := v.repo.Changes(ctx, "", entry.Hash)
	if err != nil {
		return Check{}, err
	}
	dir := v.id.Dir() + "/"
	var unlisted []string
	for _, file := range present {
		if _, listed := v.manifest.Documents[file.Path]; !listed && file.Path != manifest.FileName {
			unlisted = append(unlisted, dir+file.Path+" is not in the manifest")
		}
	}
	own, errOwn := v.digestFaults(ctx, dir, v.manifest.Documents)
	shared, errShared := v.digestFaults(ctx, "", v.manifest.Shared)
	faults := slices.Concat(unlisted, own, shared)
	return passedUnless(faults, "all %d in %s match their digests", len(v.manifest.Documents), v.id.Dir()), cmp.Or(errOwn, errShared)
}

// digestFaults compares the tagged files under a prefix with their digests.
func (v *verifier) digestFaults(ctx context.Context, prefix string, digests map[string]manifest.Digest) ([]string, error) {
	var faults []string
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		switch content, err := tags.ReadFile(ctx, v.repo, v.commit.Hash, prefix+name); {
		case sprints.IsRefusal(err):
			faults = append(faults, err.Error())
		case err != nil:
			return nil, err
		case manifest.DigestOf(content) != digests[name]:
			faults = append(faults, prefix+name+" was changed")
		}
	}
	return faults, nil
}

func (v *verifier) checkProduct(ctx context.Context) (Check, error) {
	tagged, err := product.Tree(ctx, v.repo, v.commit.Hash, v.manifest.RecordPaths())
	if err != nil {
		return Check{}, err
	}
	var faults []string
	if audited := v.manifest.Audit.Product; tagged != audited {
		faults = append(faults, fmt.Sprintf("the tagged product tree is %s, and the audit was of %s", tagged.Short(), audited.Short()))
	} else if stated := v.manifest.Product; tagged != stated {
		faults = append(faults, fmt.Sprintf("the tagged product tree is %s, and the manifest states %s", tagged.Short(), stated.Short()))
	}
	return passedUnless(faults, "the tagged product tree, %s, is the audited one", tagged.Short()), nil
}

func (v *verifier) checkAudit(context.Context) (Check, error) {
	criteria := 0
	for _, story := range v.manifest.Delivered() {
		criteria += len(story.Criteria)
	}
	for _, story := range v.manifest.Inherited {
		criteria += len(story.Criteria)
	}
	return passedUnless(v.manifest.AuditFaults(), "%s, with a ruling on every criterion (%d)", v.manifest.Audit.Verdict, criteria), nil
}

func (v *verifier) checkVerdicts(context.Context) (Check, error) {
	landings := slices.DeleteFunc(slices.Clone(v.manifest.Merges), func(m manifest.Merge) bool { return m.Kind != manifest.Landing })
	mode := ""
	if lean := v.manifest.LeanLandings(); lean > 0 {
		mode = fmt.Sprintf(", which was lean for %d", lean)
	}
	return passedUnless(v.manifest.VerdictFaults(), "%s passed the checks, the proof, the verifier, the critic and the panel%s",
		text.Count(len(landings), "landing"), mode), nil
}

func (v *verifier) checkGates(context.Context) (Check, error) {
	faults := slices.Concat(v.manifest.GateFaults(), v.manifest.ApprovalFaults())
	return passedUnless(faults, "no gate that was due fails, and no approval is missing"), nil
}
