package sprints

import (
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Gates returns the sprint's gates, with all that says how they stand.
func (s State) Gates() gates.Set {
	if len(s.Rules.Gates) == 0 {
		return gates.Set{}
	}
	set := gates.Set{
		All:     gates.Configure(s.Rules.Gates, s.Config.Gates, s.AllGates),
		Product: s.Product, Revision: s.Planning.Revision, Measurements: s.Measurements,
		Progress: gates.Progress{
			Criticals: openCriticals(s.Stories), Merged: len(s.History) > 0,
			Wanted: len(s.Stories.wanted()), Delivered: len(s.Stories.Delivered()),
			Audited: s.audited, RetroWritten: s.Retro != nil,
		},
	}
	for _, spent := range s.Busy {
		set.Progress.Busy += time.Duration(spent)
	}
	for i, gate := range set.All {
		set.All[i].Held = gate.Held || gate.ID == gates.Match && s.iterating
	}
	return set
}

// openCriticals lists what the critic holds against stories whose earlier work is on the branch.
func openCriticals(stories Stories) []gates.Gap {
	var open []gates.Gap
	for _, story := range stories {
		if len(story.Landings()) == 0 || story.Step() == pipeline.StepCancelled {
			continue
		}
		for _, round := range slices.Backward(story.Rounds) {
			if round.Review(roles.Critic) != nil {
				for _, finding := range round.Findings() {
					if finding.Severity == verdicts.Critical {
						open = append(open, gates.Gap{Text: fmt.Sprintf("%s: %s", story.ID, finding.Text), Kind: backlog.Fix, Critical: true})
					}
				}
				break
			}
		}
	}
	return open
}

// ExitReadings lists the gates that the sprint has to pass to move to a phase.
func ExitReadings(s State, to phases.Phase) []gates.Reading {
	var readings []gates.Reading
	for _, gate := range s.Gates().Guards(s.Phase) {
		if s.leaves(to) {
			readings = append(readings, s.Gates().Reading(gate))
		}
	}
	return readings
}

// lapsed reports whether a gate that let the sprint into its last phase no
// longer passes, by a later measurement or threshold, before the close commit.
func lapsed(s State) bool {
	return s.Phase == phases.Archived && !s.sealed && slices.ContainsFunc(s.Gates().Guards(phases.Report), func(gate gates.Gate) bool { return s.Gates().Reading(gate).Stops() })
}
