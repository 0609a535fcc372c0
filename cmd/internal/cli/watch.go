package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/reports"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/board"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/cmd/internal/web"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/overview"
)

func newWatch(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch [sprint]",
		Short: "Watch a sprint live, at the terminal or in a browser",
		Long: `Watch a sprint that another process drives. At a terminal this is the board, with
keys for transcripts, diffs, answers, approval and pause. A pipe gets plain
lines, until nothing drives the sprint.

--web serves the report's page instead, live and read-only, on loopback. It needs
the token in the address that is printed.`,
		Example: `  scrum watch
  scrum watch --web
  scrum watch 3 | tee sprint.log`,
	}
	cmd.Flags().Bool("json", false, "print a JSON object for each line of progress, or with --web the address")
	onWeb := cmd.Flags().Bool("web", false, "serve a page for a browser on this machine")
	port := cmd.Flags().Uint16("port", 0, "with --web, the `number` of the port (default: any free one)")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		switch {
		case *onWeb:
			return a.serve(ctx, repo, id, *port)
		case cmd.Flags().Changed("port"):
			return errors.New("--port is for the page: add --web")
		case a.interactive && a.drawable && !a.asJSON:
			_, err := runBoard(ctx, repo, id, board.Options{In: a.screen.in, Out: a.screen.out})
			return err
		default:
			return a.watchAsText(ctx, repo, id)
		}
	})
}

func (a *app) watchAsText(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
	source, err := view.Open(ctx, repo, id)
	if err != nil {
		return err
	}
	printed := 0
	return poll(ctx, func() (bool, error) {
		sprint, err := source.Refresh(ctx)
		for ; err == nil && printed < len(sprint.Log); printed++ {
			if a.asJSON {
				err = a.printJSONLine(sprint.Log[printed])
			} else {
				_, err = fmt.Fprintln(a.stdout, sprint.Log[printed])
			}
		}
		if err != nil || sprint.Driven || a.asJSON {
			return !sprint.Driven, err
		}
		status, err := inspect.Status(ctx, repo, id)
		if err == nil {
			fmt.Fprintln(a.stdout)
			output.Status(a.stdout, status, view.CommandsFor(ctx, repo, id))
		}
		return true, err
	})
}

// showBoard puts up the board of a sprint that this process drives. It reads
// the journal as `scrum watch` does, so a slow terminal holds up no work.
func (a *app) showBoard(state sprints.State) {
	if !a.interactive || !a.drawable || state.Finished() {
		return
	}
	a.screen.show(state.ID, func(ctx context.Context, opts board.Options) (exit board.Exit, err error) {
		err = a.inRepository(ctx, func(repo *gitops.Repository) error {
			exit, err = runBoard(ctx, repo, state.ID, opts)
			return err
		})
		return exit, err
	})
}

func runBoard(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts board.Options) (_ board.Exit, err error) {
	if opts.Source, err = view.Open(ctx, repo, id); err != nil {
		return board.Quit, err
	}
	recorded := func(_ sprints.State, err error) error { return err }
	opts.Steer = board.Steering{
		Answer:  func(answer sprints.Answered) error { return recorded(steer.Answer(ctx, repo, id, answer)) },
		Pause:   func() error { return recorded(steer.Pause(ctx, repo, id, "")) },
		Approve: func() error { return recorded(steer.Approve(ctx, repo, id, "")) },
	}
	return board.Run(ctx, opts)
}

// serve serves a sprint's page until a signal comes.
func (a *app) serve(ctx context.Context, repo *gitops.Repository, id sprints.ID, port uint16) error {
	source, err := view.Open(ctx, repo, id)
	if err != nil {
		return err
	}
	listener, err := web.Listen(port)
	if err != nil {
		return fmt.Errorf("%w: choose another --port, or give none", err)
	}
	defer listener.Close()
	if a.asJSON {
		err = a.printJSONLine(map[string]string{"url": listener.URL()})
	} else {
		_, err = fmt.Fprintln(a.stdout, listener.URL())
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "That page shows %s live. Ctrl-C ends it, and leaves the sprint alone.\n", id)
	pages := &livePages{repo: repo, source: source, last: web.Page{Artifacts: pageArtifacts(ctx, repo)}}
	return web.Serve(ctx, listener, func() (web.Page, error) { return pages.look(ctx) })
}

// livePages measures the sprint again only when it has changed.
type livePages struct {
	repo   *gitops.Repository
	source *view.Source

	mu   sync.Mutex
	last web.Page
}

func (p *livePages) look(ctx context.Context) (web.Page, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	sprint, err := p.source.Refresh(ctx)
	if err != nil {
		return web.Page{}, err
	}
	if was := p.last.Sprint; was == nil || !was.State.Updated.Equal(sprint.State.Updated) {
		if p.last.Summary, err = reports.Summarize(ctx, p.repo, sprint.State); err != nil {
			return web.Page{}, err
		}
	}
	switch was := p.last.Sprint; {
	case was != nil && was.State.Updated.Equal(sprint.State.Updated) && was.Driven == sprint.Driven:
	case sprint.Finished:
		// A retro that was written afterwards is not in the journal.
		past, err := reports.Report(ctx, p.repo, string(sprint.ID))
		if err != nil {
			return web.Page{}, err
		}
		p.last.Report = past.Report
	default:
		p.last.Report = sprint.Report()
	}
	p.last.Sprint = &sprint
	return p.last, nil
}

// followEvery is how often a command that follows a sprint looks for new events.
const followEvery = 200 * time.Millisecond

// hasEnded reports whether a sprint has had its last event: an abort is followed by its calls' results.
func hasEnded(s overview.Summary) bool {
	return s.Finished && !s.Driven
}

// poll calls look until it is done. A signal or a closed pipe is not an error.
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
