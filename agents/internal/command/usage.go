package command

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/atomicfile"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/calls"
)

const (
	maxUsageFile = 64 << 10
	// maxFigure is above any real cost, count or wait, and keeps sums and
	// durations from overflowing.
	maxFigure = 1e9
)

func usagePath(folder string) string { return filepath.Join(call.Output(folder), "usage.json") }

// usageFile is what a program may write to SCRUM_USAGE_FILE.
type usageFile struct {
	CostUSD      figure `json:"cost_usd"`
	InputTokens  figure `json:"input_tokens"`
	OutputTokens figure `json:"output_tokens"`
	RetryAfter   figure `json:"retry_after_s"`
}

// figure is a number from the usage file, where a count may be written 1200.0.
// A bad one spoils only itself.
type figure struct {
	value float64
	known bool
}

func (f *figure) UnmarshalJSON(data []byte) error {
	var value *float64
	if json.Unmarshal(data, &value) == nil && value != nil && *value >= 0 && *value <= maxFigure {
		*f = figure{value: *value, known: true}
	}
	return nil
}

// readUsage takes a file that is missing or cannot be read for one that reports nothing.
func readUsage(path string) (usage calls.Usage, retryAt time.Time) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxUsageFile {
		return usage, retryAt
	}
	file, err := os.Open(path)
	if err != nil {
		return usage, retryAt
	}
	defer file.Close()
	var said usageFile
	if json.NewDecoder(text.NewReader(file)).Decode(&said) != nil {
		return usage, retryAt
	}
	usage = calls.Usage{InputTokens: int64(said.InputTokens.value), OutputTokens: int64(said.OutputTokens.value)}
	if said.CostUSD.known {
		usage.CostUSD = &said.CostUSD.value
	}
	if said.RetryAfter.known {
		// Counted from the writing, so that a call collected later does not wait anew.
		retryAt = info.ModTime().Add(time.Duration(said.RetryAfter.value * float64(time.Second)))
	}
	return usage, retryAt
}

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
