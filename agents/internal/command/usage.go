package command

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/scrum-cli/scrum/agents/call"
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
