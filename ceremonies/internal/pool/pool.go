package pool

import (
	"context"
	"slices"
	"sync"

	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/gitops"
)

// use is what a worktree has served for since it was last empty.
type use string

const (
	// unknown is the use of a new worktree, and of one whose memo is lost.
	unknown   use = ""
	forAgents use = "agents"
	forChecks use = "checks"
)

// slot is a place in the pool for a worktree.
type slot struct {
	// Worktree has no Dir until a job first needs one.
	*gitops.Worktree
	memo memo
	// awaited counts the jobs that wait for this very slot, under the pool's mutex.
	awaited int
	// cli is of the job that has the worktree now.
	cli confinedCLI
}

// memo is what is known of a worktree's files, by later drivers too.
type memo struct {
	Use   use        `json:"use"`
	Setup setupStamp `json:"setup,omitzero"`
}

// memoOf reads a worktree's memo. Without one, the worktree is wiped before it is used.
func memoOf(w *gitops.Worktree) (m memo) {
	if w.Dir == "" || jsonfile.Read(w.MemoPath(), &m) != nil {
		return memo{}
	}
	return m
}

func (s *slot) loadMemo() { s.memo = memoOf(s.Worktree) }

func (s *slot) saveMemo(m memo) error {
	s.memo = m
	return jsonfile.Write(s.MemoPath(), m)
}

// preference says which worktree would suit a job best.
type preference struct {
	use use
	// dir is where the conversation to resume took place.
	dir string
	// wait means that no other worktree will do, if the pool has that one.
	wait   bool
	commit gitops.Hash
	setup  setupNeed
}

// pool hands each slot to one job at a time.
type pool struct {
	// jobs has an element for each slot that is taken.
	jobs chan struct{}

	mu sync.Mutex
	// idle has the most recently used slot first.
	idle []*slot
	// all has those that are taken too.
	all []*slot
	// returned is closed and replaced whenever a slot is put back.
	returned chan struct{}
}

func (p *pool) filled() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.all) > 0
}

// servingAgents counts the slots that are taken, or warm for an agent.
func (p *pool) servingAgents() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	count := len(p.jobs)
	for _, s := range p.idle {
		if s.memo.Use == forAgents {
			count++
		}
	}
	return count
}

// fill makes the slots, and puts those worktrees in them that there is room for.
func (p *pool) fill(worktrees []*gitops.Worktree) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range cap(p.jobs) {
		s := &slot{Worktree: &gitops.Worktree{}}
		if i < len(worktrees) {
			s.Worktree = worktrees[i]
			s.loadMemo()
		}
		p.all = append(p.all, s)
	}
	p.idle = slices.Clone(p.all)
}

// drain takes all the slots out. No job may be running.
func (p *pool) drain() []*slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := p.all
	p.all, p.idle = nil, nil
	return all
}

// replace puts another worktree in a slot that the caller has taken.
func (p *pool) replace(s *slot, w *gitops.Worktree) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.Worktree = w
	s.loadMemo()
}

// take waits for a slot. It prefers the one asked for, then a warm one, best
// with the job's setup or at its commit, then an empty one, and last one whose
// setup another job could have reused.
func (p *pool) take(ctx context.Context, w preference) (*slot, error) {
	select {
	case p.jobs <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	asked := func(s *slot) bool { return w.dir != "" && s.Dir == w.dir }
	if at := slices.IndexFunc(p.all, asked); at >= 0 && w.wait {
		return p.await(ctx, p.all[at])
	}
	// Each job that waits has an element in jobs, so one slot at least is left.
	free := slices.DeleteFunc(slices.Clone(p.idle), func(s *slot) bool { return s.awaited > 0 })
	best := free[len(free)-1]
	for _, suits := range []func(*slot) bool{
		asked,
		func(s *slot) bool { return s.memo.Use == w.use && w.setup.exact && w.setup.accepts(s.memo.Setup) },
		func(s *slot) bool {
			return s.memo.Use == w.use && s.Commit() == w.commit && !w.setup.isParent(s.memo.Setup.Tree)
		},
		func(s *slot) bool { return s.memo.Use == w.use && !w.setup.isParent(s.memo.Setup.Tree) },
		func(s *slot) bool { return s.memo.Use == unknown },
		func(s *slot) bool { return s.memo.Use == w.use },
	} {
		if at := slices.IndexFunc(free, suits); at >= 0 {
			best = free[at]
			break
		}
	}
	p.idle = slices.DeleteFunc(p.idle, func(s *slot) bool { return s == best })
	return best, nil
}

// await takes one slot as soon as it is idle. The caller holds mu, and an element in jobs.
func (p *pool) await(ctx context.Context, s *slot) (*slot, error) {
	s.awaited++
	defer func() { s.awaited-- }()
	for ctx.Err() == nil {
		if at := slices.Index(p.idle, s); at >= 0 {
			p.idle = slices.Delete(p.idle, at, at+1)
			return s, nil
		}
		returned := p.returned
		p.mu.Unlock()
		select {
		case <-returned:
		case <-ctx.Done():
		}
		p.mu.Lock()
	}
	<-p.jobs
	return nil, ctx.Err()
}

func (p *pool) put(s *slot) {
	s.cli.release()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.Insert(p.idle, 0, s)
	close(p.returned)
	p.returned = make(chan struct{})
	<-p.jobs
}
