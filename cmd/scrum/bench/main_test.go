// Package bench measures what scrum itself costs, by running the real binary
// with agents that only sleep and commit. `make bench` runs it, and
// docs/performance.md has the method.
package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/scrum-cli/scrum/internal/gittest"
)

var (
	// developers is the environment that can build the product.
	developers = os.Environ()
	goTool, _  = exec.LookPath("go")

	table = tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
)

func TestMain(m *testing.M) {
	gittest.Main(m, "bwrap")
	_ = table.Flush()
}

// binary builds the product as `make build` does, unless SCRUM_TEST_BINARY names one to measure.
var binary = sync.OnceValues(func() (string, error) {
	if given := os.Getenv("SCRUM_TEST_BINARY"); given != "" {
		return given, nil
	}
	path := filepath.Join(os.Getenv("HOME"), "scrum")
	build := exec.Command(goTool, "build", "-ldflags=-s -w -funcalign=4", "-gcflags=all=-l -d=maxshapelen=1", "-o", path, "..")
	build.Env = append(developers, "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build scrum: %w\n%s", err, out)
	}
	return path, nil
})

// row is one line of the table that is printed at the end.
type row struct {
	job, unit          string
	measured, baseline float64
	// against names the baseline.
	against string
	// target is the highest ratio that will do, or 0 where there is none.
	target float64
}

func (r row) print(b *testing.B) {
	ratio, verdict := r.measured/r.baseline, ""
	if r.target > 0 {
		verdict = fmt.Sprintf("target %.2f x", r.target)
	}
	if r.target > 0 && ratio > r.target {
		verdict += ": MISSED"
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ratio, "ratio")
	fmt.Fprintf(table, "%s\t%.4g %s\t%.4g %s, %s\t%.2f x\t%s\n", r.job, r.measured, r.unit, r.baseline, r.unit, r.against, ratio, verdict)
}

// median measures so many times.
func median(times int, measure func() time.Duration) time.Duration {
	samples := make([]time.Duration, times)
	for i := range samples {
		samples[i] = measure()
	}
	slices.Sort(samples)
	return samples[times/2]
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
