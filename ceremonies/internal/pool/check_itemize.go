package pool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/ceremonies/internal/testreport"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// itemizedLimit holds until the single tests have been read from a log, which may name them anywhere.
var itemizedLimit = process.OutputLimit{Head: 32 << 20, Tail: process.DefaultLimit.Tail, Total: 32 << 20}

// shellCheck runs a check's command once, and with itemize reads its single tests.
func (r *Runner) shellCheck(ctx context.Context, l *lease, check config.Check, folder string, itemize bool) (result pipeline.CheckResult, tests []job.TestResult, err error) {
	if !itemize {
		result, _, err = r.shell(ctx, l, check, folder, process.DefaultLimit)
		return result, nil, err
	}
	defer func() {
		if shrinkErr := process.Shrink(process.StdoutPath(folder)); err == nil && !errors.Is(shrinkErr, fs.ErrNotExist) {
			err = shrinkErr
		}
	}()
	started := time.Now()
	result, cut, err := r.shell(ctx, l, check, folder, itemizedLimit)
	if err != nil {
		return result, nil, err
	}
	log := result.Log
	if cut > 0 {
		// A test that is missing from a list would pass for one that never ran.
		log = os.DevNull
		result.Output += fmt.Sprintf("\n[The output was over %d MB, so no single test was read from it. A JUnit report has no such limit.]\n", itemizedLimit.Head>>20)
	}
	tests, err = testreport.Read(check.Command, log, l.Dir, r.Config.Proof.JUnit, started)
	return result, tests, err
}
