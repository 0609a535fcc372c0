package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// since keeps the sprints from one on, or those that began since a date or within a time.
func since(all []Past, start string) ([]Past, error) {
	if len(all) == 0 {
		return nil, errNoSprint
	}
	id, isTag := tags.TaggedSprint(start)
	if !isTag {
		id = sprints.ParseID(start)
	}
	if i := slices.IndexFunc(all, func(p Past) bool { return p.Sprint == id }); i >= 0 {
		return all[i:], nil
	}
	from, ok := parseSince(start)
	if !ok {
		return nil, fmt.Errorf("--since %q names no sprint here, and is no date such as 2026-01-31 or age such as 14d: the oldest sprint is %s", templates.Line(start), all[0].Sprint)
	}
	if all = slices.DeleteFunc(all, func(p Past) bool { return p.Began.Before(from) }); len(all) == 0 {
		return nil, sprints.Refusal(fmt.Sprintf("no sprint began since %s: give an earlier --since", from.Format(time.DateTime)))
	}
	return all, nil
}

func parseSince(text string) (time.Time, bool) {
	for unit, days := range map[string]int{"d": 1, "w": 7} {
		if n, err := strconv.ParseUint(strings.TrimSuffix(text, unit), 10, 16); err == nil && strings.HasSuffix(text, unit) {
			return time.Now().AddDate(0, 0, -days*int(n)), true
		}
	}
	if age, err := time.ParseDuration(text); err == nil && age > 0 {
		return time.Now().Add(-age), true
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, true
	}
	at, err := time.ParseInLocation(time.DateOnly, text, time.Local)
	return at, err == nil
}
