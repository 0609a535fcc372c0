package ceremonies

import (
	"context"
	"errors"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/measure"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// course narrows what a driver does at the boundaries between phases. The zero
// course goes as far as the sprint's trust allows.
type course struct {
	// approved are phases that the user's own command names. Each is entered
	// once with their approval, for this reason.
	approved []phases.Phase
	reason   string
	// before is a phase that the driver stops short of.
	before phases.Phase
}

// errArrived means that a driver has gone as far as its course.
var errArrived = errors.New("arrived")

// cross gets a sprint past a phase that has no work left: it measures the
// gates, opens an iteration, moves on, or stops for the user.
func (d *driver) cross(ctx context.Context) error {
	if due := d.Journal.State().Boundary().Measure; len(due) > 0 {
		return d.measureDue(ctx, due)
	}
	var (
		arrived bool
		granted phases.Phase
	)
	err := d.Journal.Decide(ctx, func(state sprints.State) (facts []sprints.Fact, err error) {
		arrived, granted = false, ""
		// Boundaries with nothing between them share a commit.
		for state.Standstill() == nil && state.AtBoundary() {
			next, crossing := state.Next(), state.Boundary()
			if len(crossing.Measure) > 0 {
				break
			}
			if arrived = next == d.course.before && crossing.Stop.Cause != sprints.CauseExhausted; arrived {
				break
			}
			step := append(state.Tallied(next), crossing.Facts...)
			switch stop := crossing.Stop; {
			case stop.Cause == sprints.CauseApproval && granted == "" && slices.Contains(d.course.approved, next):
				granted = next
				step = append(step, sprints.PhaseMoved{From: state.Phase, To: next, Approved: true, Reason: d.course.reason})
			case stop.Cause == sprints.CauseApproval:
				step = append(step, sprints.Halted{Stop: stop})
			case stop.Cause != "":
				step = append(step, sprints.Blocked{Stop: stop})
			}
			if state, err = state.After(step...); err != nil {
				return nil, err
			}
			facts = append(facts, step...)
		}
		return facts, nil
	})
	d.course.approved = slices.DeleteFunc(d.course.approved, func(phase phases.Phase) bool { return phase == granted })
	if err == nil && arrived {
		return errArrived
	}
	return err
}

// measureDue records the gates' numbers, and stops where one has none.
func (d *driver) measureDue(ctx context.Context, due []gates.Gate) error {
	measurements, err := measure.Gates(ctx, d.Sprint, due, "")
	if err != nil {
		return err
	}
	facts := []sprints.Fact{sprints.GatesMeasured{Measurements: measurements}}
	detail := ""
	for i, m := range measurements {
		if reading := due[i].Read(m); reading.Result == gates.Unmeasured {
			detail += "\n- " + reading.String()
		}
	}
	if detail != "" {
		detail = "An unmeasured gate never passes. `gates:` in " + config.Path + " can give it a command, or let it go with `hold: false`; `scrum resume --reload-config` reads that.\n" + detail
		facts = append(facts, sprints.Blocked{Stop: sprints.Stop{Cause: sprints.CauseCouldNotRule, Role: roles.GateMeasurer, Detail: detail}})
	}
	return d.Journal.Record(ctx, facts...)
}
