package cli

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/scrum-cli/scrum/sprints/overview"
)

// followEvery is how often a command that follows a sprint looks for news.
const followEvery = 200 * time.Millisecond

// over reports whether a sprint has had its last event: an abort is followed by its calls' results.
func over(s overview.Summary) bool {
	return s.Finished && !s.Driven
}

// poll looks until it is done. A signal, or a reader that has had enough, is no error.
func poll(ctx context.Context, look func() (done bool, err error)) error {
	for {
		done, err := look()
		if errors.Is(err, syscall.EPIPE) || ctx.Err() != nil {
			return nil
		}
		if done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followEvery):
		}
	}
}
