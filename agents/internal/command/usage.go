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
	// maxNumber is above any real cost, count or wait, and keeps sums and
	// durations from overflowing.
	maxNumber = 1e9
)

func usagePath(dir string) string { return filepath.Join(call.Output(dir), "usage.json") }

// usageFile is what a program may write to SCRUM_USAGE_FILE.
type usageFile struct {
	CostUSD      number `json:"cost_usd"`
	InputTokens  number `json:"input_tokens"`
	OutputTokens number `json:"output_tokens"`
	RetryAfter   number `json:"retry_after_s"`
}

// number is a number from the usage file, where a count may be written 1200.0. An
// invalid one does not affect the others.
type number struct {
	value float64
	known bool
}

func (n *number) UnmarshalJSON(data []byte) error {
	var value *float64
	if json.Unmarshal(data, &value) == nil && value != nil && *value >= 0 && *value <= maxNumber {
		*n = number{value: *value, known: true}
	}
	return nil
}

// readUsage treats a missing or unreadable file as empty.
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
	var message usageFile
	if json.NewDecoder(text.NewReader(file)).Decode(&message) != nil {
		return usage, retryAt
	}
	usage = calls.Usage{InputTokens: int64(message.InputTokens.value), OutputTokens: int64(message.OutputTokens.value)}
	if message.CostUSD.known {
		usage.CostUSD = &message.CostUSD.value
	}
	if message.RetryAfter.known {
		// Counted from when the file was written, so that a call collected later does not wait again.
		retryAt = info.ModTime().Add(time.Duration(message.RetryAfter.value * float64(time.Second)))
	}
	return usage, retryAt
}

// tokensPerSecond is about as fast as a model writes. What a program prints
// beyond that is not a model's, such as the log of a build.
const tokensPerSecond = 200

// peakPath holds the highest figures that the usage file has shown. A program
// that is ended can leave its own file empty or half-written.
func peakPath(dir string) string { return filepath.Join(dir, "usage-peak.json") }

// meter follows the usage file of a running program.
type meter struct {
	watcher
	dir     string
	started time.Time
	peak    calls.Usage
}

// Usage implements adapter.Meter.
func (m *meter) Usage() calls.Usage {
	now, _ := readUsage(usagePath(m.dir))
	if peak := highest(m.peak, now); !reflect.DeepEqual(peak, m.peak) {
		m.peak = peak
		_ = writePeak(m.dir, peak) // Without it, only the program's own file is available.
	}
	return orEstimate(m.peak, m.dir, time.Since(m.started))
}

// finalUsage trusts the last figures of a program that exited by itself.
func finalUsage(last calls.Usage, dir string, exit process.Exit) calls.Usage {
	if exit.Ending == process.Exited && last.Reported() {
		return last
	}
	peak, _ := readUsage(peakPath(dir))
	return orEstimate(highest(peak, last), dir, exit.Elapsed)
}

func highest(a, b calls.Usage) calls.Usage {
	if a.CostUSD == nil || b.CostUSD != nil && *b.CostUSD > *a.CostUSD {
		a.CostUSD = b.CostUSD
	}
	a.InputTokens, a.OutputTokens = max(a.InputTokens, b.InputTokens), max(a.OutputTokens, b.OutputTokens)
	return a
}

// orEstimate treats stdout as a model's output if the program reports no usage.
func orEstimate(own calls.Usage, dir string, elapsed time.Duration) calls.Usage {
	var estimate events.Estimate
	if stdout, err := os.Stat(process.StdoutPath(dir)); err == nil {
		estimate.Wrote(min(int(stdout.Size()), int(elapsed.Seconds()*tokensPerSecond*events.BytesPerToken)))
	}
	return estimate.Or(own)
}

// writePeak replaces the file whole, so that a driver which is killed leaves the last figures.
func writePeak(dir string, peak calls.Usage) error {
	data, err := json.Marshal(peak)
	if err != nil {
		return err
	}
	return atomicfile.Write(peakPath(dir), bytes.NewReader(data), 0o600)
}
