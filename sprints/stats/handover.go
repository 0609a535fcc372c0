package stats

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
)

const (
	// maxOpenItems is the most items that stay listed. The oldest give way.
	maxOpenItems = 100
	// maxShownItems is the most that a product owner is told of.
	maxShownItems = 20

	idPattern = `C-[0-9a-f]{6}`
)

var (
	validID = regexp.MustCompile(`^` + idPattern + `$`)
	anyID   = regexp.MustCompile(`(?i)\b` + idPattern + `\b`)
	// These match a label and the ids after it, as in "**Resolves:** C-1a2b3c, C-4d5e6f", and not a reason that follows.
	resolves  = labelledIDs(`resolves`)
	dismisses = labelledIDs(`dismiss(?:ed|es)?`)
)

func labelledIDs(label string) *regexp.Regexp {
	return regexp.MustCompile(`(?im)^[ \t*_+-]*` + label + "(?:(?:[ \t*_`:,\\[\\]]|and)+" + idPattern + `)+`)
}

func canonicalID(typed string) string {
	return "C-" + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), "c-")
}

func idsAfter(label *regexp.Regexp, backlog string) []string {
	return idsIn(strings.Join(label.FindAllString(backlog, -1), " "))
}

func idsIn(text string) []string {
	return immutable.Map(anyID.FindAllString(text, -1), canonicalID)
}

// itemID depends on the item alone, so it is the same in every clone and at every close of the sprint.
func itemID(from sprints.ID, item Carried) string {
	what := item.String()
	if item.Kind == CarriedDropped || item.Kind == CarriedUnfinished {
		what = string(item.Story)
	}
	digest := sha256.Sum256([]byte(string(from) + "\n" + what))
	return fmt.Sprintf("C-%x", digest[:3])
}

// OwnItems returns the sprint's carried work with the ids that later sprints know it by.
func (r Report) OwnItems() []sprints.OpenItem {
	return immutable.Map(r.Carried, func(item Carried) sprints.OpenItem {
		if !validID.MatchString(item.ID) {
			// The first release stored none.
			item.ID = itemID(r.Sprint, item)
		}
		return sprints.OpenItem{ID: item.ID, From: r.Sprint, Text: item.String()}
	})
}

// inheritedWork splits the work that a sprint was handed into what stays open, and the
// ids of what is dealt with. A story deals with an item only once its sprint has closed.
func inheritedWork(s sprints.State) (open []sprints.OpenItem, settled []string) {
	named := append(idsAfter(dismisses, s.Backlog.Text), FixedByRevision(s)...)
	settled = slices.Clone(s.Handover.Settled)
	for _, story := range deliveredAtClose(s) {
		named = append(named, idsAfter(resolves, story.Text)...)
		if s.ForkOf != "" && story.Inherited.Story != "" {
			settled = append(settled, itemID(s.ForkOf, Carried{Kind: CarriedUnfinished, Story: story.ID}))
		}
	}
	for _, item := range s.Handover.Open {
		if !slices.Contains(named, item.ID) {
			open = append(open, item)
		}
	}
	// This has the ids that the sprint was not handed too, since a fork is handed none.
	settled = append(settled, named...)
	slices.Sort(settled)
	return open, slices.Compact(settled)
}

func deliveredAtClose(s sprints.State) sprints.Stories {
	if !s.Sealed() || s.Status(false) == sprints.StatusAborted {
		return nil
	}
	return s.Stories.Delivered()
}

// HandOver gathers the work that the sprints, oldest first, leave open. It is an
// error to dismiss an item that none of them lists.
func HandOver(reports []Report, dismiss []string) (sprints.Handover, error) {
	listed, settled := map[string]bool{}, map[string]bool{}
	var items []sprints.OpenItem
	for _, report := range slices.Backward(reports) {
		items = append(items, report.OwnItems()...)
		for _, id := range report.Settled {
			settled[id] = true
		}
	}
	for _, report := range slices.Backward(reports) {
		items = append(items, report.StillOpen...)
	}
	for _, typed := range dismiss {
		id := canonicalID(typed)
		if !slices.ContainsFunc(items, func(item sprints.OpenItem) bool { return item.ID == id }) {
			return sprints.Handover{}, fmt.Errorf("unknown item of carried work %.40q: give an id such as C-1a2b3c, from `scrum report`", typed)
		}
		settled[id] = true
	}

	var handover sprints.Handover
	for _, item := range items {
		switch {
		case listed[item.ID] || !validID.MatchString(item.ID):
		case settled[item.ID]:
			// It is passed on for as long as a report lists the item, or that would bring it back.
			handover.Settled = append(handover.Settled, item.ID)
		case len(handover.Open) < maxOpenItems:
			item.From, item.Text = sprints.ID(text.Excerpt(string(item.From))), text.Excerpt(item.Text)
			handover.Open = append(handover.Open, item)
		}
		listed[item.ID] = true
	}
	return withShownItems(handover), nil
}

func withShownItems(handover sprints.Handover) sprints.Handover {
	if len(handover.Open) == 0 {
		return handover
	}
	shown := handover.Open[:min(len(handover.Open), maxShownItems)]
	handover.From, handover.More = shown[0].From, len(handover.Open)-len(shown)
	handover.Items = immutable.Map(shown, sprints.OpenItem.String)
	return handover
}
