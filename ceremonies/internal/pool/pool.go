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

// slot is a worktree of the pool.
type slot struct {
	*gitops.Worktree
	memo memo
	// cli is of the job that has the worktree now.
	cli confinedCLI
}

// memo is what is known of a worktree's files, by later drivers too.
type memo struct {
	Use   use        `json:"use"`
	Setup setupStamp `json:"setup,omitzero"`
}

// loadMemo reads the memo. Without one, the worktree is wiped before it is used.
func (s *slot) loadMemo() {
	s.memo = memo{}
	if jsonfile.Read(s.MemoPath(), &s.memo) != nil {
		s.memo = memo{}
	}
}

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
	// awaited has every slot's directory, and counts the jobs that wait for it.
	awaited map[string]int
	// returned is closed and replaced whenever a slot is put back.
	returned chan struct{}
}

func (p *pool) filled() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.awaited) > 0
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

// fill replaces the slots. No job may be running.
func (p *pool) fill(worktrees []*gitops.Worktree) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = nil
	p.awaited = map[string]int{}
	for _, worktree := range worktrees {
		s := &slot{Worktree: worktree}
		s.loadMemo()
		p.idle = append(p.idle, s)
		p.awaited[s.Dir] = 0
	}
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
	if _, known := p.awaited[w.dir]; known && w.wait {
		return p.await(ctx, w.dir)
	}
	// Each job that waits has an element in jobs, so one slot at least is left.
	free := slices.DeleteFunc(slices.Clone(p.idle), func(s *slot) bool { return p.awaited[s.Dir] > 0 })
	best := free[len(free)-1]
	for _, suits := range []func(*slot) bool{
		func(s *slot) bool { return s.Dir == w.dir },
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
func (p *pool) await(ctx context.Context, dir string) (*slot, error) {
	p.awaited[dir]++
	defer func() { p.awaited[dir]-- }()
	for ctx.Err() == nil {
		if at := slices.IndexFunc(p.idle, func(s *slot) bool { return s.Dir == dir }); at >= 0 {
			s := p.idle[at]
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
