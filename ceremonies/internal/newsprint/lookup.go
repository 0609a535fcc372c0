package newsprint

import (
	"context"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// lookupTimeout is how long a remote has to list its refs for a sprint that does not otherwise need it.
const lookupTimeout = 2 * time.Second

// lookup lists the remote's refs in the background, so that a new sprint gets a number that no other clone has shared.
type lookup struct {
	found  map[gitops.Ref]gitops.Hash
	done   chan struct{}
	cancel context.CancelFunc
}

func startLookup(ctx context.Context, repo *gitops.Repository, in Input) *lookup {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	l := &lookup{done: make(chan struct{}), cancel: cancel}
	delivery, _ := in.Pull.Over(sprints.Delivery{})
	if in.ID != "" || delivery.On() || in.Issue != "" {
		close(l.done)
		return l
	}
	// A configuration that is invalid is reported by Check.
	config, _ := settings.Config(ctx, repo)
	go func() {
		defer close(l.done)
		// Without a remote, a network or a login, the local names decide.
		if remote, err := repo.Remote(ctx, config.PR.Remote); err == nil {
			l.found, _ = remote.Refs(ctx, journal.NamePlaces()...)
		}
	}()
	return l
}

// refs returns what was found. A sprint that needs GitHub, and so has a hub, asks now and has to get an answer.
func (l *lookup) refs(ctx context.Context, hub *pullrequest.Hub) (map[gitops.Ref]gitops.Hash, error) {
	if hub != nil {
		return hub.Remote.Refs(ctx, journal.NamePlaces()...)
	}
	<-l.done
	return l.found, nil
}

// stop returns when git has ended.
func (l *lookup) stop() {
	l.cancel()
	<-l.done
}
