package provenance

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/manifest"
)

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
	folder, err := v.repo.Entry(ctx, v.commit.Hash, v.id.Folder())
	if err != nil {
		return Check{}, err
	}
	present, err := v.repo.Changes(ctx, "", folder.Hash)
	if err != nil {
		return Check{}, err
	}
	dir := v.id.Folder() + "/"
	var unlisted []string
	for _, file := range present {
		if _, listed := v.manifest.Documents[file.Path]; !listed && file.Path != manifest.FileName {
			unlisted = append(unlisted, dir+file.Path+" is not in the manifest")
		}
	}
	own, errOwn := v.digestFaults(ctx, dir, v.manifest.Documents)
	shared, errShared := v.digestFaults(ctx, "", v.manifest.Shared)
	faults := slices.Concat(unlisted, own, shared)
	return passedUnless(faults, "all %d in %s match their digests", len(v.manifest.Documents), v.id.Folder()), cmp.Or(errOwn, errShared)
}

// digestFaults compares the tagged files under a prefix with their digests.
func (v *verifier) digestFaults(ctx context.Context, prefix string, digests map[string]manifest.Digest) ([]string, error) {
	var faults []string
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		switch content, err := tags.ReadFile(ctx, v.repo, v.commit.Hash, prefix+name); {
		case tags.IsRefusal(err):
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
	tagged, err := product.Tree(ctx, v.repo, v.commit.Hash)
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
