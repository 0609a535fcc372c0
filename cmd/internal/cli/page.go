package cli

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/reports"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/cmd/internal/web"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/overview"
)

// writePage writes a sprint's report as a page, to a file or for "-" to stdout.
func (a *app) writePage(ctx context.Context, repo *gitops.Repository, past reports.Past, file string) error {
	page := web.Page{Report: past.Report}
	if past.Journal.ID != "" {
		sprint := overview.Of(past.Journal, past.Status == sprints.StatusRunning, time.Now())
		page.Sprint = new(view.Show(sprint, view.CommandsFor(ctx, repo, sprint.ID)))
	}
	html, err := page.HTML()
	if err != nil {
		return err
	}
	if file == "-" {
		_, err = a.stdout.Write(html)
		return err
	}
	if err := os.WriteFile(file, html, 0o644); err != nil {
		return fmt.Errorf("write the page: %w", err)
	}
	fmt.Fprintf(a.stderr, "The report of %s is in %s.\n", past.Sprint, file)
	return nil
}

// serve serves a sprint's page until a signal comes.
func (a *app) serve(ctx context.Context, repo *gitops.Repository, id sprints.ID, port uint16, asJSON bool) error {
	source, err := view.Open(ctx, repo, id)
	if err != nil {
		return err
	}
	listener, err := web.Listen(port)
	if err != nil {
		return fmt.Errorf("%w: choose another --port, or give none", err)
	}
	defer listener.Close()
	address := struct {
		URL string `json:"url"`
	}{listener.URL()}
	if asJSON {
		err = a.printJSONLine(address)
	} else {
		_, err = fmt.Fprintln(a.stdout, address.URL)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "That page shows %s live. Ctrl-C ends it, and leaves the sprint alone.\n", id)
	pages := &livePages{repo: repo, source: source}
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
	sprint, err := p.source.Look(ctx)
	if err != nil {
		return web.Page{}, err
	}
	switch was := p.last.Sprint; {
	case was != nil && was.State.Updated.Equal(sprint.State.Updated) && was.Driven == sprint.Driven:
	case sprint.Finished:
		// A retro that was held afterwards is not in the journal.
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
