package report

import (
	"cmp"
	"slices"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

var (
	reproID = lazy.Regexp(`\bR\d+\b`)
	// "DISPUTE R1: why"
	disputeWithID  = lazy.Regexp(`(DISPUTED?)( R\d)`)
	disputeSubject = lazy.Regexp(`^` + styling + `R\d+(?:(?:[*_\x60, ]|and)+R\d+)*\b` + styling)
)

// Disputes reads an implementer's lines such as "- DISPUTE: R1 — why", and returns
// the reason for each of the reproductions that it disputes. A line that names
// none is about all of them.
func Disputes(text string, ids []string) map[string]string {
	reasons := map[string]string{}
	for _, item := range disputeEntries(text) {
		named := reproID().FindAllString(item, -1)
		if head := disputeSubject().FindString(item); head != "" {
			named = reproID().FindAllString(head, -1)
			item = cmp.Or(markdown.After(item, len(head)), item)
		}
		for _, id := range ids {
			if named == nil || slices.Contains(named, id) {
				reasons[id] = item
			}
		}
	}
	return reasons
}

func disputeEntries(text string) []string {
	text = disputeWithID().ReplaceAllString(text, "$1:$2")
	return slices.Concat(Items(text, "DISPUTE"), Items(text, "DISPUTED"))
}
