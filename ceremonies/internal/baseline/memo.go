package baseline

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/copies"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/internal/projectenv"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// freshFor is how long a result stands. The machine's tools and services can change without a trace.
const freshFor = time.Hour

// memo is the last result that was green.
type memo struct {
	Key    string
	Time   time.Time
	Result Result
}

func memoPath(repo *gitops.Repository) string {
	return filepath.Join(journal.Dir(repo, ""), "base-check.json")
}

// Remember spares the next sprint its run of the checks, if they passed. Otherwise it forgets an earlier
// pass. A failing test or a missing tool is tried again too, since the user may just have seen to it.
func Remember(ctx context.Context, req Request, result Result) error {
	lacksTool := slices.ContainsFunc(result.Dropped, func(r pipeline.CheckResult) bool { return r.Exit == commandNotFound })
	if !result.Results.Passed() || len(result.KnownFailures) > 0 || lacksTool {
		return os.RemoveAll(memoPath(req.Repo))
	}
	key, err := keyOf(ctx, req)
	if err != nil {
		return err
	}
	// The logs go with the worktree.
	result.Results = slices.Clone(result.Results)
	for i := range result.Results {
		result.Results[i].Log = ""
	}
	return jsonfile.WriteWithDirs(memoPath(req.Repo), memo{key, time.Now(), result})
}

func recall(ctx context.Context, req Request) (_ Result, age time.Duration, found bool) {
	var last memo
	if jsonfile.Read(memoPath(req.Repo), &last) != nil || req.ToFix {
		return Result{}, 0, false
	}
	key, err := keyOf(ctx, req)
	age = time.Since(last.Time)
	return last.Result, age.Round(time.Second), err == nil && key == last.Key && age >= 0 && age < freshFor
}

// keyOf covers all that a result is known to depend on.
func keyOf(ctx context.Context, req Request) (string, error) {
	c := req.Config
	sum := sha256.New()
	inputs := []any{req.Base, c.Checks, req.Optional, c.CheckRetries, c.Timeouts.Check, c.Proof.JUnit, c.Workspace, c.Sandbox, c.Fleet, projectenv.Of(ctx, req.Repo).Path()}
	if err := json.NewEncoder(sum).Encode(inputs); err != nil {
		return "", err
	}
	copied, err := copies.Find(ctx, req.Repo, c.Workspace.Copy)
	for _, path := range copied.Paths() {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
