package job

import (
	"context"
	"errors"

	"github.com/scrum-cli/scrum/sprints"
)

type meterKey struct{}

var errAtCap = errors.New("the budget is used up")

// Metered runs a Runner's Call or Collect, and ends it once atCap is true of what
// its attempts have consumed. The result is then over the limit, unless the agent had finished.
func Metered(ctx context.Context, atCap func(attempts []sprints.Usage) bool, run func(context.Context) (sprints.CallResult, error)) (sprints.CallResult, error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	result, err := run(context.WithValue(ctx, meterKey{}, func(attempts []sprints.Usage) {
		if atCap(attempts) {
			end(errAtCap)
		}
	}))
	// Some CLIs answer the signal with an error of their own.
	ended := result.Outcome == sprints.Interrupted || result.Outcome == sprints.Failed
	if ended && errors.Is(context.Cause(ctx), errAtCap) {
		result.Outcome, result.Detail = sprints.OverLimit, "ended because "+errAtCap.Error()
	}
	return result, err
}

// ReportUsage is how a Runner tells Metered what a call's attempts have consumed
// so far. It does so at least every second while an agent runs, changed or not.
func ReportUsage(ctx context.Context, attempts ...sprints.Usage) {
	if report, ok := ctx.Value(meterKey{}).(func([]sprints.Usage)); ok {
		report(attempts)
	}
}
