package fleet

import (
	"context"
	"sync"
)

// turns is a lock for each name.
type turns struct{ held sync.Map }

// try returns nil for end if the turn is taken, and then a channel that is closed when it ends.
func (t *turns) try(name string) (end func(), taken <-chan struct{}) {
	own := make(chan struct{})
	if other, held := t.held.LoadOrStore(name, own); held {
		return nil, other.(chan struct{})
	}
	return func() { t.held.Delete(name); close(own) }, nil
}

func (t *turns) take(ctx context.Context, name string) (end func(), err error) {
	for {
		end, taken := t.try(name)
		if end != nil {
			return end, nil
		}
		select {
		case <-taken:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
