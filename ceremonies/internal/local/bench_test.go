package local_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/local"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops/gittest"
	"github.com/scrum-cli/scrum/sprints"
)

// goTool is found before the tests' PATH hides it.
var goTool, _ = exec.LookPath("go")

// goSources commits Go's own sources, and then on that so many changes of 20 files each.
func goSources(b *testing.B, changes int) (repo *gittest.Repo, files int, commits []sprints.Hash) {
	root, err := exec.Command(goTool, "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	repo = gittest.New(b, nil)
	if err := os.CopyFS(repo.Root, os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))); err != nil {
		b.Fatal(err)
	}
	repo.Git("config", "gc.auto", "0")
	base := repo.Commit("Add the sources", nil)
	names := strings.Split(repo.Git("ls-files"), "\n")
	for n := range changes {
		edits := gittest.Files{}
		for i := range 20 {
			edits[names[i*len(names)/20+n]] = fmt.Sprintln("change", n)
		}
		repo.Git("checkout", "--quiet", "-b", fmt.Sprint("change-", n), string(base))
		commits = append(commits, repo.Commit("Change 20 files", edits))
	}
	repo.Git("gc", "--quiet")
	return repo, len(names), commits
}

// BenchmarkWarmPool times whole jobs whose program does nothing, each on another commit than the last.
func BenchmarkWarmPool(b *testing.B) {
	const samples, target = 9, 0.1
	repo, files, commits := goSources(b, samples)
	median := func(do func(sprints.Hash) error) time.Duration {
		var times []time.Duration
		for _, commit := range commits {
			began := time.Now()
			if err := do(commit); err != nil {
				b.Fatal(err)
			}
			times = append(times, time.Since(began))
		}
		slices.Sort(times)
		return times[samples/2].Round(time.Millisecond)
	}
	fresh := median(func(commit sprints.Hash) error {
		repo.Git("worktree", "add", "--quiet", "--detach", b.TempDir(), string(commit))
		return nil
	})

	runner, err := local.New(options(repo.Repository, sprints.Config{MaxJobs: 2, Sandbox: sprints.SandboxOff}))
	if err != nil {
		b.Fatal(err)
	}
	calls := 0
	call := func(role sprints.Role, branch string) func(sprints.Hash) error {
		return func(commit sprints.Hash) error {
			calls++
			_, err := runner.Call(b.Context(), job.Call{
				ID: sprints.CallID(fmt.Sprint(calls)), Sprint: sprint, Story: "US-1", Role: role, Commit: commit, Branch: branch,
				Agent: sprints.Agent{Command: []string{"true"}},
			})
			return err
		}
	}
	check := func(commit sprints.Hash) error {
		_, err := runner.Check(b.Context(), job.Check{Commit: commit, Checks: sprints.Checks{{Name: sprints.TestCheck, Command: "true"}}})
		return err
	}
	for _, kind := range []struct {
		name string
		do   func(sprints.Hash) error
	}{{"a reviewer", call(sprints.Critic, "")}, {"an implementer", call(sprints.Implementer, branch)}, {"a check", check}} {
		median(kind.do) // warms the pool
		took := median(kind.do)
		fmt.Printf("%-14s in a warm pool, %d files  %v  %v, git worktree add  %.2f x  target %.2f x\n", kind.name, files, took, fresh, took.Seconds()/fresh.Seconds(), target)
	}
	b.ReportMetric(0, "ns/op")
}
