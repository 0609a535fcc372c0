package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// Dir is where a sprint keeps what stays out of git: locks, transcripts and logs.
func Dir(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(repo.CommonDir, "scrum", string(id))
}

// LogDir holds a directory for each of a sprint's calls and runs of checks.
func LogDir(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(Dir(repo, id), "logs")
}

// CallDir is where a call's transcript is, in the clone that made the call.
func CallDir(repo *gitops.Repository, id sprints.ID, call calls.ID) string {
	return filepath.Join(LogDir(repo, id), filepath.Base(string(call)))
}

// Discard removes the directory of a sprint that never opened.
func Discard(repo *gitops.Repository, id sprints.ID) error {
	err := os.RemoveAll(Dir(repo, id))
	// This fails, as it should, where other sprints have their directories.
	_ = os.Remove(filepath.Dir(Dir(repo, id)))
	return err
}

// PollPath is the file that holds what a pull request looked like at the last poll.
func PollPath(repo *gitops.Repository, id sprints.ID, number int) string {
	return filepath.Join(Dir(repo, id), fmt.Sprintf("pull-%d.json", number))
}

// ErrDriven means that another process drives the sprint.
var ErrDriven = errors.New("another scrum process is driving it")

// lockTimeout is longer than the instant for which Driven holds the lock.
const lockTimeout = 500 * time.Millisecond

func lockPath(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(Dir(repo, id), "driver.lock")
}

// Lock makes this process the sprint's one driver, until it calls release or dies.
// Whatever starts, syncs or clears away work takes this lock, and a job is refused it.
func Lock(ctx context.Context, repo *gitops.Repository, id sprints.ID) (release func(), err error) {
	if err := jobmark.RequireUser(repo); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(Dir(repo, id), 0o755); err != nil {
		return nil, err
	}
	timeout, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockTimeout)
	defer cancel()
	lock := flock.New(lockPath(repo, id))
	locked, err := lock.TryLockContext(timeout, 20*time.Millisecond)
	switch {
	case locked:
		return func() { _ = lock.Close() }, nil
	case errors.Is(err, context.DeadlineExceeded):
		return nil, ErrDriven
	default:
		return nil, fmt.Errorf("lock %s: %w", id, err)
	}
}

// Driven reports whether a driver is alive. It creates nothing.
func Driven(repo *gitops.Repository, id sprints.ID) bool {
	lock := flock.New(lockPath(repo, id), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Claim takes the lock of a sprint whose id nothing uses: the wanted one, or else the next number.
// The names of a remote's refs count too.
func Claim(ctx context.Context, repo *gitops.Repository, wanted sprints.ID, base gitops.Hash, remote map[gitops.Ref]gitops.Hash) (sprints.ID, func(), error) {
	names, err := usedNames(ctx, repo, base, remote)
	if err != nil {
		return "", nil, err
	}
	if wanted == "" {
		for n := sprints.NextNumber(names); ; n++ {
			release, err := Lock(ctx, repo, sprints.Numbered(n))
			if !errors.Is(err, ErrDriven) {
				return sprints.Numbered(n), release, err
			}
		}
	}
	if slices.Contains(names, string(Ref(wanted, "journal"))) {
		return "", nil, sprints.Refuse("%s exists already: `scrum start %[1]s` continues it, or choose another id", wanted)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return collides(wanted, name) }); i >= 0 {
		return "", nil, sprints.Refuse("the id %s is taken by %s: choose another", wanted, names[i])
	}
	release, err := Lock(ctx, repo, wanted)
	if errors.Is(err, ErrDriven) {
		err = sprints.Refusal("another scrum process is opening " + wanted)
	}
	return wanted, release, err
}

func collides(id sprints.ID, name string) bool {
	tagged, isTag := sprints.ParseTag(name)
	within := func(own string) bool { return name == own || strings.HasPrefix(name, own+"/") }
	return strings.HasPrefix(name, string(Ref(id))) || within(string(gitops.BranchRef(id.Branch("")))) ||
		isTag && tagged == id || within(id.Dir()) ||
		strings.HasPrefix(name, "refs/remotes/") && strings.HasSuffix(name, "/"+id.Branch(""))
}

// NamePlaces returns the prefixes of the refs that a sprint's name could collide with.
func NamePlaces() []string { return []string{"refs/heads/", "refs/remotes/", "refs/tags/", RefRoot} }

// usedNames lists the refs and the directories that a sprint's name could collide with.
func usedNames(ctx context.Context, repo *gitops.Repository, base gitops.Hash, remote map[gitops.Ref]gitops.Hash) ([]string, error) {
	refs, err := repo.Refs(ctx, NamePlaces()...)
	if err != nil {
		return nil, err
	}
	maps.Copy(refs, remote)
	var names []string
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		names = append(names, string(ref))
	}
	for _, files := range []fs.FS{repo.Files(ctx, base), os.DirFS(repo.Root)} {
		for _, pattern := range []string{"sprints/*", "docs/plans/*"} {
			matches, _ := fs.Glob(files, pattern)
			names = append(names, matches...)
		}
	}
	return names, nil
}
