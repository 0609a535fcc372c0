package report

import (
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

var (
	// "AC-1.1: PASS — it prints:", "AC-1.1 (lists tasks) — PASS"
	passingRuling = lazy.Regexp(`^[^\pL]*[A-Z]+-[\w.-]+(?:[^\pL]*\([^()]*\))?[^\pL]+PASS\b`)
	// "Confidence", "My confidence level:"
	confidenceTitle = lazy.Regexp(`(?i)^(?:\d+\. )?(?:my |overall )?confidence(?: level| assessment)?:?$`)
)

// hideEvidence marks as Code the lines in which a severity's word is no finding: what
// is nested under a ruling of PASS, and what a voter says of its confidence.
func (p prose) hideEvidence() {
	for i, l := range p {
		var end int
		switch confidence := confidenceTitle().MatchString(markdown.Bare(l.Text)); {
		case l.Code:
			continue
		case confidence && !l.Item:
			end = p.endOfConfidence(i)
		case confidence || passingRuling().MatchString(l.Text):
			end = p.endOfNested(i)
		}
		for j := i + 1; j < end; j++ {
			p[j].Code = true
		}
	}
}

// endOfNested returns the index of the first line that is not indented under line i.
func (p prose) endOfNested(i int) int {
	end := i + 1
	for end < len(p) && (p[end].Blank() || p[end].Code || p[end].Indent > p[i].Indent) {
		end++
	}
	return end
}

// endOfConfidence returns the index of the line after the paragraph or list that answers
// the title at line i. Findings may follow that with no title of their own.
func (p prose) endOfConfidence(i int) int {
	first := i + 1
	for first < len(p) && p[first].Blank() {
		first++
	}
	for end := first; end < len(p); end++ {
		l := p[end]
		if severity, _ := tagOf(l); l.Blank() || l.Heading > 0 || l.Item != p[first].Item || severity == verdicts.Critical {
			return end
		}
	}
	return len(p)
}
