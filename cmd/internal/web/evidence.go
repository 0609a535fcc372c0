package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// story is a lane with the evidence on it.
type story struct {
	view.Lane
	Criteria []criterion
	// Checklist is its Definition of Done, less the criteria.
	Checklist []stats.DoneItem
	Setbacks  []setback
	// Remarkable means that something in it is not a plain pass.
	Remarkable bool
}

// criterion has the latest rulings that are about the story's present work.
type criterion struct {
	backlog.Criterion
	Verifier, Auditor verdicts.Ruling
}

type setback struct {
	pipeline.Rejection
	Round int
}

func newStories(s view.Sprint) []story {
	// An audit of an earlier product says nothing of a story that has changed since.
	audit := s.State.Audit()
	var stories []story
	for _, lane := range s.Lanes {
		one := story{Lane: lane}
		var verified []verdicts.Ruling
		if review := lane.Source.Round().Review(roles.Verifier); review != nil {
			verified = review.Rulings
		}
		for _, c := range lane.Source.Criteria {
			ruled := criterion{Criterion: c, Verifier: verdicts.RulingOn(verified, c.ID)}
			if audit.Product == s.State.Product {
				ruled.Auditor = audit.Ruling(c.ID)
			}
			verdict := cmp.Or(ruled.Auditor.Verdict, ruled.Verifier.Verdict, verdicts.Pass)
			one.Criteria, one.Remarkable = append(one.Criteria, ruled), one.Remarkable || tone(verdict) != "good"
		}
		if lane.Mood == view.Landed {
			one.Checklist = slices.DeleteFunc(stats.DefinitionOfDone(lane.Source), func(item stats.DoneItem) bool { return item.Criterion != "" })
			one.Remarkable = one.Remarkable || len(stats.Gaps(lane.Source)) > 0
		}
		for n, round := range lane.Source.Rounds {
			if back := round.Setback; back != nil {
				one.Setbacks = append(one.Setbacks, setback{pipeline.Rejection{Step: back.Step, Reason: view.Prose(back.Reason)}, n + 1})
			}
		}
		stories = append(stories, one)
	}
	return stories
}

// roleCost is a bar of the cost chart. Its Length is by time where no call has a price.
type roleCost struct {
	stats.RoleFigures
	Time   time.Duration
	Length float64
}

func roleCosts(roles []stats.RoleFigures) []roleCost {
	var costs []roleCost
	var dearest float64
	var longest config.Duration
	for _, role := range roles {
		dearest, longest = max(dearest, role.Cost.USD), max(longest, role.Cost.AgentTime)
	}
	for _, role := range roles {
		cost := roleCost{role, time.Duration(role.Cost.AgentTime), percent(role.Cost.USD, dearest)}
		if dearest == 0 {
			cost.Length = percent(role.Cost.AgentTime, longest)
		}
		costs = append(costs, cost)
	}
	slices.SortStableFunc(costs, func(a, b roleCost) int { return cmp.Compare(b.Length, a.Length) })
	return costs
}
