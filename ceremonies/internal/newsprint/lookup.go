package newsprint

import (
	"context"
	"errors"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// A remote has until the checks on the base end to list its refs, within these bounds.
const (
	minLookup = 2 * time.Second
	maxLookup = 10 * time.Second
)

// errNumberTaken means that the remote's answer came after the sprint had taken a number, and rules that one out.
var errNumberTaken = errors.New("the remote has a sprint of that number, or a later one")

// lookup lists the remote's refs in the background, so that a new sprint gets a number that no other clone has shared.
type lookup struct {
	started time.Time
	cancel  context.CancelFunc
	// done is closed when git has ended, and found may be read.
	done  chan struct{}
	found map[gitops.Ref]gitops.Hash
}

func startLookup(ctx context.Context, repo *gitops.Repository, in Input) *lookup {
	ctx, cancel := context.WithTimeout(ctx, maxLookup)
	l := &lookup{started: time.Now(), cancel: cancel, done: make(chan struct{})}
	delivery, invalid := in.Pull.Over(sprints.Delivery{})
	if invalid != nil || in.ID != "" || delivery.On() || in.Issue != "" {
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

// refs returns what is known by now. A sprint that needs GitHub, and so has a hub, asks and has to get an answer.
func (l *lookup) refs(ctx context.Context, hub *pullrequest.Hub) (map[gitops.Ref]gitops.Hash, error) {
	if hub != nil {
		return hub.Remote.Refs(ctx, journal.NamePlaces()...)
	}
	select {
	case <-l.done:
		return l.found, nil
	default:
		return nil, nil
	}
}

// beside does a sprint's first work while the remote answers. If that rules out
// the sprint's number, it ends the work and returns errNumberTaken.
func (l *lookup) beside(ctx context.Context, id sprints.ID, work func(context.Context) error) error {
	working, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	judged := make(chan struct{})
	go func() {
		defer close(judged)
		<-l.done
		if l.rulesOut(id) {
			cancel(errNumberTaken)
		}
	}()
	err := work(working)
	giveUp := time.AfterFunc(minLookup-time.Since(l.started), l.cancel)
	defer giveUp.Stop()
	<-judged
	if errors.Is(context.Cause(working), errNumberTaken) {
		return errNumberTaken
	}
	return err
}

func (l *lookup) rulesOut(id sprints.ID) bool {
	var names []string
	for ref := range l.found {
		names = append(names, string(ref))
	}
	return !id.IsNamed() && id.Compare(sprints.Numbered(sprints.NextNumber(names))) < 0
}

// stop returns when git has ended.
func (l *lookup) stop() {
	l.cancel()
	<-l.done
}
