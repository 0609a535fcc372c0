package pool

import (
	"context"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/outage"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

const (
	// pipFoundNothing is what pip says of a package that does not exist, and
	// also of an index that answers 503. Only its debug output tells them apart.
	pipFoundNothing = "(from versions: none)"
	pipFetchFailed  = "Could not fetch URL"
	pipDebugExcerpt = 64 << 10
)

// shellSetup runs the command of workspace.setup.
func (r *Runner) shellSetup(ctx context.Context, l *lease, folder string) (pipeline.CheckResult, error) {
	check := config.Check{Name: config.SetupCheck, Command: r.Config.Workspace.Setup}
	result, _, err := r.shell(ctx, l, check, folder, process.DefaultLimit)
	if err != nil || result.Exit == 0 || !strings.Contains(result.Output, pipFoundNothing) {
		return result, err
	}
	if _, found := outage.Detect(result.Output); found {
		return result, nil
	}
	debugging := *l
	debugging.env = append(slices.Clone(l.env), "PIP_VERBOSE=2")
	again, _, err := r.shell(ctx, &debugging, check, folder+"-verbose", process.DefaultLimit)
	if err != nil || again.Exit == 0 {
		return again, err
	}
	debug, err := process.Excerpt(again.Log, pipDebugExcerpt)
	for line := range strings.Lines(debug) {
		if strings.Contains(line, pipFetchFailed) {
			result.Output += line
		}
	}
	return result, err
}
