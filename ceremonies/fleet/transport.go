package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/config"
)

const (
	// contentFile holds an order or a parcel in its commit.
	contentFile = "job.json"
	// transferGrace is how long a stopped job's work may take to travel.
	transferGrace = 30 * time.Second
)

// retryPolicy is the wait for an exchange that has failed for no known reason.
var retryPolicy = outage{limit: 3 * time.Second, note: func(string) {}}

// transport carries orders and parcels through the git remote.
type transport struct {
	repo  *gitops.Repository
	fleet config.Fleet
	// paths travel as markers, which the other side expands to its own.
	paths localpath.Map
	note  func(string)
}

// check says why the remote would take no push.
func (t transport) check(ctx context.Context) error {
	remote, err := t.repo.Remote(ctx, t.fleet.Remote)
	if err != nil {
		return err
	}
	remote.Timeout = connectTimeout
	return remote.CheckPush(ctx)
}

// commit makes the commit that carries some content, text files and commits.
func (t transport) commit(ctx context.Context, ref gitops.Ref, content any, files []gitops.Edit, commits ...gitops.Hash) (gitops.Hash, error) {
	data, err := json.Marshal(content)
	if err != nil {
		return "", err
	}
	edits := []gitops.Edit{{Path: contentFile, Content: t.paths.HideJSON(data)}}
	for _, file := range files {
		edits = append(edits, gitops.Edit{Path: file.Path, Content: []byte(t.paths.Shorten(string(file.Content)))})
	}
	return t.repo.TransferCommit(ctx, "Carry "+string(ref), edits, commits...)
}

func (t transport) read(ctx context.Context, commit gitops.Hash, content any) error {
	data, err := fs.ReadFile(t.repo.Files(ctx, commit), contentFile)
	if err == nil {
		err = json.Unmarshal(t.paths.ExpandJSON(data), content)
	}
	if err != nil {
		return fmt.Errorf("read %s in %s: %w", contentFile, commit.Short(), err)
	}
	return nil
}

func (t transport) push(ctx context.Context, ref gitops.Ref, commit gitops.Hash) error {
	return t.exchange(ctx, func(ctx context.Context, remote *gitops.Remote) error {
		if err := remote.PushLargeFiles(ctx, commit); err != nil {
			return err
		}
		return remote.Push(ctx, gitops.PushOptions{Refs: map[gitops.Ref]gitops.Hash{ref: commit}, SkipHook: true})
	})
}

// fetch brings all that the remote has of a job, and returns those commits by their refs' last names.
func (t transport) fetch(ctx context.Context, id jobID) (commits map[string]gitops.Hash, err error) {
	if err := t.repo.ClearLocks(string(id.ref(""))); err != nil {
		return nil, err
	}
	err = t.exchange(ctx, func(ctx context.Context, remote *gitops.Remote) error {
		// A fetch reads every worktree's HEAD, and trips over one that another job is adding or removing.
		tripped := func(err error) bool { _, unexplained := errors.AsType[*gitops.Error](err); return unexplained }
		err := retryPolicy.retry(ctx, "", tripped, func() error {
			return remote.Fetch(ctx, gitops.Refspec{From: string(id.ref("*")), To: id.ref("*")})
		})
		if err != nil {
			return err
		}
		refs, err := t.repo.Refs(ctx, string(id.ref("")))
		commits = map[string]gitops.Hash{}
		for ref, commit := range refs {
			commits[path.Base(string(ref))] = commit
		}
		return err
	})
	return commits, err
}

// countParcels counts the attempts that have pushed one, for each job of a place.
func (t transport) countParcels(ctx context.Context, place string) (map[jobID]int, error) {
	remote, err := t.repo.Remote(ctx, t.fleet.Remote)
	if err != nil {
		return nil, err
	}
	remote.Timeout = connectTimeout
	refs, err := remote.Refs(ctx, placeRefs(place))
	parcels := map[jobID]int{}
	for ref := range refs {
		if name := strings.TrimPrefix(string(ref), refRoot); path.Base(name) != orderName {
			parcels[jobID(path.Dir(name))]++
		}
	}
	return parcels, err
}

// delivery is all that a job's attempts have pushed, by attempt.
type delivery struct {
	commits map[string]gitops.Hash
	parcels map[string]parcel
	// accepted is the one attempt whose result is the job's, if any is.
	accepted string
	// failure says why none is. Only receive sets it.
	failure error
}

// readDelivery reads the parcels among a job's commits. The first that is complete counts.
func (t transport) readDelivery(ctx context.Context, commits map[string]gitops.Hash) (delivery, error) {
	d := delivery{commits: commits, parcels: map[string]parcel{}}
	for _, attempt := range slices.Sorted(maps.Keys(commits)) {
		if attempt == orderName {
			continue
		}
		var content parcel
		if err := t.read(ctx, commits[attempt], &content); err != nil {
			return d, err
		}
		d.parcels[attempt] = content
		if d.accepted == "" && content.complete() {
			d.accepted = attempt
		}
	}
	return d, nil
}

// exchange waits for a remote that is away, until ctx ends. What is under way then has a little longer.
func (t transport) exchange(ctx context.Context, do func(context.Context, *gitops.Remote) error) error {
	graced, cancel := withGrace(ctx, transferGrace)
	defer cancel()
	remote, err := t.repo.Remote(graced, t.fleet.Remote)
	if err != nil {
		return err
	}
	unreachable := func(err error) bool { return errors.Is(err, gitops.ErrUnreachable) }
	wait := outage{limit: time.Duration(t.fleet.Wait), note: t.note}
	return wait.retry(ctx, "the remote "+remote.Name, unreachable, func() error {
		// A remote that stalls cannot be told from a large transfer, and git is given minutes.
		slow := time.AfterFunc(startupTimeout(t.fleet), func() {
			t.note(fmt.Sprintf("Still waiting for the remote %s, for up to %s.", remote.Name, remote.Timeout))
		})
		defer slow.Stop()
		return do(graced, remote)
	})
}

// deleteLocal deletes this clone's refs under the prefixes.
func (t transport) deleteLocal(ctx context.Context, prefixes ...string) error {
	if err := t.repo.ClearLocks(prefixes...); err != nil {
		return err
	}
	refs, err := t.repo.Refs(ctx, prefixes...)
	if err != nil {
		return err
	}
	var deletions []gitops.RefUpdate
	for ref := range refs {
		deletions = append(deletions, gitops.RefUpdate{Ref: ref, Force: true})
	}
	return t.repo.UpdateRefs(ctx, deletions...)
}

// deleteRemote deletes the remote's refs under a prefix.
func (t transport) deleteRemote(ctx context.Context, prefix string) error {
	remote, err := t.repo.Remote(ctx, t.fleet.Remote)
	if err != nil {
		return err
	}
	refs, err := remote.Refs(ctx, prefix)
	if err != nil {
		return err
	}
	return remote.Delete(ctx, slices.Sorted(maps.Keys(refs))...)
}
