package job

import (
	"context"
	"errors"

	"github.com/scrum-cli/scrum/sprints/calls"
)

type meterKey struct{}

var errAtCap = errors.New("the budget is used up")

// Metered runs a Runner's Call or Collect, and ends it once atCap is true of what
// its attempts have consumed. The result is then over the limit, unless the agent had finished.
func Metered(ctx context.Context, atCap func(attempts []calls.Usage) bool, run func(context.Context) (calls.Result, error)) (calls.Result, error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	result, err := run(context.WithValue(ctx, meterKey{}, func(attempts []calls.Usage) {
		if atCap(attempts) {
			end(errAtCap)
		}
	}))
	// Some CLIs answer the signal with an error of their own.
	ended := result.Outcome == calls.Interrupted || result.Outcome == calls.Failed
	if ended && errors.Is(context.Cause(ctx), errAtCap) {
		result.Outcome, result.Detail = calls.OverLimit, "ended because "+errAtCap.Error()
	}
	return result, err
}

// ReportUsage is how a Runner tells Metered what a call's attempts have consumed
// so far. It does so at least every second while an agent runs, changed or not.
func ReportUsage(ctx context.Context, attempts ...calls.Usage) {
	if report, ok := ctx.Value(meterKey{}).(func([]calls.Usage)); ok {
		report(attempts)
	}
}
