package provenance

import (
	"context"
	"fmt"
	"maps"
	"path"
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
	var faults []string
	unseen := maps.Clone(v.manifest.Documents)
	for _, file := range present {
		fault, err := v.documentFault(ctx, file.Path)
		if err != nil {
			return Check{}, err
		}
		if delete(unseen, file.Path); fault != "" {
			faults = append(faults, fault)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unseen)) {
		faults = append(faults, v.id.Folder()+"/"+name+" is missing")
	}
	for _, name := range slices.Sorted(maps.Keys(v.manifest.Shared)) {
		fault, err := v.digestFault(ctx, name, v.manifest.Shared[name])
		if err != nil {
			return Check{}, err
		}
		if fault != "" {
			faults = append(faults, fault)
		}
	}
	return passedUnless(faults, "all %d in %s match their digests", len(v.manifest.Documents), v.id.Folder()), nil
}

func (v *verifier) documentFault(ctx context.Context, name string) (string, error) {
	if name == manifest.FileName {
		return "", nil
	}
	digest, listed := v.manifest.Documents[name]
	name = path.Join(v.id.Folder(), name)
	if !listed {
		return name + " is not in the manifest", nil
	}
	return v.digestFault(ctx, name, digest)
}

func (v *verifier) digestFault(ctx context.Context, name string, digest manifest.Digest) (string, error) {
	switch content, err := tags.ReadFile(ctx, v.repo, v.commit.Hash, name); {
	case tags.IsRefusal(err):
		return err.Error(), nil
	case err == nil && manifest.DigestOf(content) != digest:
		return name + " was changed", nil
	default:
		return "", err
	}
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
