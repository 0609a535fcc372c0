package sprints

import (
	"cmp"
	"encoding/json"
	"strings"
	"sync"

	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/format"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// upgrade fills in what an event of the first release lacks. It runs as each
// event is decoded, so no other code needs to know who wrote a journal.
func upgrade(fact Fact) Fact {
	switch f := fact.(type) {
	case Opened:
		if f.Rules.Pipelines == nil {
			f.Rules = FirstRules().For(f.Purpose, f.Config.ChecksRemotely())
		}
		f.Config.Proof = upgradeProof(f.Config.Proof)
		f.Config.Layout = cmp.Or(f.Config.Layout, config.FirstLayout())
		return f
	case Reconfigured:
		f.Config.Proof = upgradeProof(f.Config.Proof)
		f.Config.Layout = cmp.Or(f.Config.Layout, config.FirstLayout())
		return f
	case SentBack:
		f.Rejection = upgradeRejection(f.Rejection)
		return f
	default:
		return fact
	}
}

// upgradeProof tells from the number of mutants whether the user chose it. The first release's default was 3.
func upgradeProof(p config.ProofConfig) config.ProofConfig {
	p.MutantsSet = p.MutantsSet || p.Mutants > 0 && p.Mutants != 3
	return p
}

// upgradeRejection reads the fields that the first release lacked from its wording of the reason.
func upgradeRejection(r pipeline.Rejection) pipeline.Rejection {
	switch r.Step {
	case pipeline.StepClaim:
		r.Secret = r.Secret || strings.Contains(r.Reason, "what looks like a secret")
	case pipeline.StepCheck, pipeline.StepLand:
		if _, output, quoted := strings.Cut(r.Reason, "```\n$ "); quoted && r.Complaint == "" {
			output, _, _ = strings.Cut(output, "\n```")
			r.Complaint, _ = pipeline.Complaint(output)
		}
	case pipeline.StepCritique:
		headline, report, _ := strings.Cut(r.Reason, "\n")
		if lead, _, quotes := strings.Cut(headline, " finding: "); quotes && report != "" && r.Lead == "" {
			r.Lead = lead + " finding:"
		}
	}
	return r
}

// FirstRules returns the rules of the first release, whose journals and manifests record none.
var FirstRules = sync.OnceValue(func() (rules Rules) {
	if err := json.Unmarshal(format.FirstRules, &rules); err != nil {
		panic(err)
	}
	return rules
})
