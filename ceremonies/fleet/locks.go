package fleet

import (
	"context"
	"sync"
)

// namedLocks is a mutex for each name.
type namedLocks struct{ held sync.Map }

// tryLock returns a nil unlock if the name is locked, and then a channel that is closed when it no longer is.
func (l *namedLocks) tryLock(name string) (unlock func(), released <-chan struct{}) {
	own := make(chan struct{})
	if other, held := l.held.LoadOrStore(name, own); held {
		return nil, other.(chan struct{})
	}
	return func() { l.held.Delete(name); close(own) }, nil
}

func (l *namedLocks) lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		unlock, released := l.tryLock(name)
		if unlock != nil {
			return unlock, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
