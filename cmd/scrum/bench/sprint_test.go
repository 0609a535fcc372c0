package bench

import (
	"os/exec"
	"testing"
	"time"
)

func eightOfASecond(b *testing.B, times int, config ...string) time.Duration {
	return median(times, func() time.Duration { return newProject(b, independent(8, 1), config...).sprint() })
}

func BenchmarkIndependent(b *testing.B) {
	took := eightOfASecond(b, 5)
	row{job: "8 stories of 1 s, 4 at once", unit: "s", measured: took.Seconds(), baseline: 2, against: "the ideal", target: 2}.print(b)

	for _, extra := range []struct{ name, config string }{{"the mutation probe", "proof: {mutants: 3}"}, {"the sandbox", "sandbox: on"}} {
		if _, err := exec.LookPath("bwrap"); err != nil && extra.config == "sandbox: on" {
			continue
		}
		row{job: "  with " + extra.name, unit: "s", measured: eightOfASecond(b, 3, extra.config).Seconds(), baseline: took.Seconds(), against: "without"}.print(b)
	}
}

func BenchmarkCrossedChains(b *testing.B) {
	// Every chain takes 10 s or less, and two waves with a barrier would take 16.
	stories := []story{
		{seconds: 8}, {seconds: 2}, {seconds: 6}, {seconds: 4},
		{seconds: 2, after: []int{1, 2}}, {seconds: 8, after: []int{2}}, {seconds: 4, after: []int{3, 4}}, {seconds: 6, after: []int{2, 4}},
	}
	took := median(3, func() time.Duration { return newProject(b, stories).sprint() })
	row{job: "8 stories in crossed chains, 4 at once", unit: "s", measured: took.Seconds(), baseline: 10, against: "the critical path", target: 1.15}.print(b)
}

func BenchmarkScale(b *testing.B) {
	each := func(stories int) time.Duration {
		return newProject(b, independent(stories, 1), "parallel: 16").sprint() / time.Duration(stories)
	}
	few := median(3, func() time.Duration { return each(20) })
	row{job: "a story of 200, 16 at once", unit: "ms", measured: milliseconds(each(200)), baseline: milliseconds(few), against: "one of 20", target: 1.3}.print(b)
}
