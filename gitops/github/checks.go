package github

import (
	"slices"
)

// CheckState is the state of one check, or of all of a commit's together.
type CheckState string

// The states of checks.
const (
	// NoneYet is a commit on which nothing has reported. GitHub shows "CI has
	// not started" and "there is no CI" alike, so allow it a grace period.
	NoneYet CheckState = "none-yet"
	Pending CheckState = "pending"
	Green   CheckState = "green"
	Failed  CheckState = "failed"
	// NeedsPerson is nothing that a change to the code would mend: a run that
	// awaits approval, was cancelled, or ended in a way that is not known here.
	NeedsPerson CheckState = "needs-person"
)

// Check is a check run, a commit status, or a workflow run that has no job to
// speak for it. Its texts are CI's, and not to be trusted.
type Check struct {
	Name  string
	State CheckState
	// Detail is GitHub's own word, such as "timed_out" or "action_required".
	Detail   string
	Required bool
	URL      string

	// run is the id of a check run, and 0 for the other kinds.
	run int64
	// actions is set for a job of GitHub Actions, whose log can be read.
	actions bool
	output  string
}

// Checks is what CI says of one commit.
type Checks struct {
	// Verdict weighs all checks, required or not. One that failed decides it
	// even while others run; it is Green only if nothing is Missing.
	Verdict CheckState
	// All is sorted by name. Of a check that ran again, it has the newest run.
	All []Check
	// Missing are the required names that have not reported. One whose workflow
	// a path filter skipped never will, so a wait for them needs a limit.
	Missing []string
}

// In returns the checks that are in the state.
func (c Checks) In(state CheckState) []Check {
	return slices.DeleteFunc(slices.Clone(c.All), func(check Check) bool { return check.State != state })
}

func judge(all []Check, required []string) Checks {
	checks := Checks{All: all}
	for _, name := range required {
		if !slices.ContainsFunc(all, func(check Check) bool { return check.Name == name }) {
			checks.Missing = append(checks.Missing, name)
		}
	}
	for _, state := range []CheckState{Failed, Pending, NeedsPerson} {
		if len(checks.In(state)) > 0 {
			checks.Verdict = state
			return checks
		}
	}
	switch {
	case len(all) == 0:
		checks.Verdict = NoneYet
	case len(checks.Missing) > 0:
		checks.Verdict = Pending
	default:
		checks.Verdict = Green
	}
	return checks
}

// stateOf reads a status and a conclusion, and returns the word that decided.
func stateOf(status, conclusion string) (CheckState, string) {
	if status != "completed" {
		return Pending, status
	}
	switch conclusion {
	case "success", "neutral", "skipped":
		return Green, conclusion
	case "failure", "error", "timed_out", "startup_failure":
		return Failed, conclusion
	case "pending", "stale":
		return Pending, conclusion
	}
	return NeedsPerson, conclusion
}
