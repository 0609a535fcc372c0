package command

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/atomicfile"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// tokensPerSecond is about as fast as a model writes. What a program prints
// beyond that is not a model's, such as the log of a build.
const tokensPerSecond = 200

// peakPath holds the highest figures that the usage file has shown. A program
// that is ended can leave its own file empty or half-written.
func peakPath(folder string) string { return filepath.Join(folder, "usage-peak.json") }

// meter follows the usage file of a running program.
type meter struct {
	watcher
	folder string
	began  time.Time
	peak   calls.Usage
}

// Usage implements adapter.Meter.
func (m *meter) Usage() calls.Usage {
	now, _ := readUsage(usagePath(m.folder))
	if peak := highest(m.peak, now); !reflect.DeepEqual(peak, m.peak) {
		m.peak = peak
		_ = writePeak(m.folder, peak) // Without it, the program's own file is all there is to go by.
	}
	return orEstimate(m.peak, m.folder, time.Since(m.began))
}

// finalUsage believes the last word of a program that exited by itself.
func finalUsage(last calls.Usage, folder string, exit process.Exit) calls.Usage {
	if exit.Ending == process.Exited && last.Reported() {
		return last
	}
	peak, _ := readUsage(peakPath(folder))
	return orEstimate(highest(peak, last), folder, exit.Elapsed)
}

func highest(a, b calls.Usage) calls.Usage {
	if a.CostUSD == nil || b.CostUSD != nil && *b.CostUSD > *a.CostUSD {
		a.CostUSD = b.CostUSD
	}
	a.InputTokens, a.OutputTokens = max(a.InputTokens, b.InputTokens), max(a.OutputTokens, b.OutputTokens)
	return a
}

// orEstimate takes the stdout of a program that reports nothing for a model's output.
func orEstimate(own calls.Usage, folder string, elapsed time.Duration) calls.Usage {
	var estimate events.Estimate
	if stdout, err := os.Stat(process.StdoutPath(folder)); err == nil {
		estimate.Wrote(min(int(stdout.Size()), int(elapsed.Seconds()*tokensPerSecond*events.BytesPerToken)))
	}
	return estimate.Or(own)
}

// writePeak replaces the file whole, so that a driver which is killed leaves the last figures.
func writePeak(folder string, peak calls.Usage) error {
	data, err := json.Marshal(peak)
	if err != nil {
		return err
	}
	return atomicfile.Write(peakPath(folder), bytes.NewReader(data), 0o600)
}
