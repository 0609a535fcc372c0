package bench

import (
	"testing"
	"time"
)

// timeBacklog times the backlog as it is set up by default, and without the sandbox.
func timeBacklog(b *testing.B, stories []story, times int, first row) (took time.Duration) {
	took = median(times, func() time.Duration { return newProject(b, stories).sprint() })
	first.unit, first.measured = "s", took.Seconds()
	first.print(b)
	first.job = "  without the sandbox"
	first.measured = median(times, func() time.Duration { return newProject(b, stories, "sandbox: off").sprint() }).Seconds()
	first.print(b)
	return took
}

func BenchmarkIndependent(b *testing.B) {
	stories := independent(8, 1)
	took := timeBacklog(b, stories, 5, row{job: "8 stories of 1 s, 4 at once", baseline: 2, against: "the ideal", target: 2})
	const packages = "workspace: {setup: mkdir -p node_modules; touch node_modules/dep, keep: [node_modules]}"
	kept := median(3, func() time.Duration { return newProject(b, stories, packages).sprint() })
	row{job: "  with setup and keep", unit: "s", measured: kept.Seconds(), baseline: took.Seconds(), against: "without"}.print(b)
	probed := median(3, func() time.Duration { return newProject(b, stories, "proof: {mutants: 3}").sprint() })
	row{job: "  with the mutation probe", unit: "s", measured: probed.Seconds(), baseline: took.Seconds(), against: "without"}.print(b)
}

func BenchmarkCrossedChains(b *testing.B) {
	// Four chains take 10 s each, and two waves with a barrier would take 16.
	stories := []story{
		{seconds: 8}, {seconds: 2}, {seconds: 6}, {seconds: 4},
		{seconds: 2, after: []int{1, 2}}, {seconds: 8, after: []int{2}}, {seconds: 4, after: []int{3, 4}}, {seconds: 6, after: []int{2, 4}},
	}
	timeBacklog(b, stories, 3, row{job: "8 stories in crossed chains, 4 at once", baseline: 10, against: "the critical path", target: 1.15})
}

func BenchmarkScale(b *testing.B) {
	each := func(stories int) time.Duration {
		return newProject(b, independent(stories, 1), "parallel: 16").sprint() / time.Duration(stories)
	}
	few := median(3, func() time.Duration { return each(20) })
	row{job: "a story of 200, 16 at once", unit: "ms", measured: milliseconds(each(200)), baseline: milliseconds(few), against: "one of 20", target: 1.3}.print(b)
}
