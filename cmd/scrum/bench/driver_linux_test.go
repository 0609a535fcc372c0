package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"
)

var residentPeak = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMB is the driver's own peak. What wait4 reports would include its children's.
func (p *project) peakMB() (peak float64) {
	p.timed(p.driver(), func(pid int) {
		for {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			found := residentPeak.FindSubmatch(status)
			if found == nil {
				return // it has exited
			}
			kib, _ := strconv.ParseFloat(string(found[1]), 64)
			peak = kib * 1024 / 1e6
			time.Sleep(5 * time.Millisecond)
		}
	})
	return peak
}

func BenchmarkMemory(b *testing.B) {
	few := newProject(b, independent(8, 1)).peakMB()
	row{job: "peak memory, 8 stories", unit: "MB", measured: few, baseline: 40, against: "the limit", target: 1}.print(b)
	many := newProject(b, independent(200, 1), "parallel: 16").peakMB()
	row{job: "peak memory, 200 stories", unit: "MB", measured: many, baseline: 100, against: "the limit", target: 1}.print(b)

	// The first is just under sprints.MaxReport, the most of an output that is read.
	for _, kB := range []int{999, 200_000} {
		flood := fmt.Sprintf(`[ "$role" != implementer ] || yes 'Still thinking, at length.' | head -n %d`, kB*1000/27)
		peak := newProject(b, independent(8, 1)).first(flood).peakMB()
		job := fmt.Sprintf("peak memory, 8 agents print %.0f MB each", float64(kB)/1000)
		row{job: job, unit: "MB", measured: peak, baseline: few, against: "silent agents", target: 1.1}.print(b)
	}
}

// processorTime sums the time for which the threads of a process have run.
func processorTime(pid int) (sum time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		var ran time.Duration
		stat, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(stat), &ran)
		sum += ran
	}
	return sum
}

func BenchmarkWaiting(b *testing.B) {
	const settling, window = 3 * time.Second, 10 * time.Second
	p := newProject(b, independent(4, (2*settling+window).Seconds()))
	var used time.Duration
	p.timed(p.driver(), func(pid int) {
		time.Sleep(settling)
		before := processorTime(pid)
		time.Sleep(window)
		used = processorTime(pid) - before
	})
	if used == 0 {
		b.Skip("this kernel keeps no schedstat")
	}
	row{job: "a driver that waits for 4 agents", unit: "% of a core", measured: 100 * used.Seconds() / window.Seconds(), baseline: 1, against: "the limit", target: 1}.print(b)
}
