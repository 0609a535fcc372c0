// Package web shows a sprint as one self-contained page: a file, or live on loopback.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/artifacts"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/summary"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

var (
	//go:embed page/*.html
	layout embed.FS
	//go:embed page/style.css
	style string
	//go:embed page/live.js
	liveScript string
)

// Page is what there is to show of a sprint.
type Page struct {
	Report  stats.Report
	Summary summary.Summary
	// Sprint is nil in a clone that has only the sprint's manifest.
	Sprint *view.Sprint
	// Artifacts is needed if the sprint has any.
	Artifacts *Artifacts
}

// content is what the templates read.
type content struct {
	Page
	Policy string
	Style  template.CSS
	Script template.JS

	DisplayStatus  string
	Status         view.Status
	Worked         time.Duration
	Timeline       timeline
	Graph          graph
	Stories        []story
	Roles          []roleCost
	AuditArtifacts gallery
	Stat           summary.Stat
	Sections       []summary.Section
	Findings       []stats.Section
}

// maxListed bounds the files of the diffstat, and the items of each section of the summary.
const maxListed = 500

var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"clock":  view.Clock,
		"count":  text.Count,
		"clip":   text.Clip,
		"usd":    func(amount float64) string { return fmt.Sprintf("$%.2f", amount) },
		"share":  percent[float64],
		"split":  splitCode,
		"tone":   tone,
		"anchor": anchor,
		"size":   artifacts.FormatSize,
	}).ParseFS(layout, "page/*.html"))
})

// HTML is the page as a file. It has no script, and loads nothing.
func (p Page) HTML() ([]byte, error) { return p.render("") }

// render draws the live page of the server with that token, or with none the file.
func (p Page) render(token string) ([]byte, error) {
	live := token != ""
	c := content{
		Page: p, Policy: policy(live), Style: template.CSS(style), Roles: roleCosts(p.Report.Roles),
		DisplayStatus: string(p.Report.Status), Status: view.Landed, Worked: time.Duration(p.Report.Working()),
	}
	c.Stat, c.Sections = p.Summary.Diff.Stat(maxListed), p.Summary.Sections(maxListed)
	c.Findings = otherFindings(p.Report, p.Summary)
	if live {
		c.Script = template.JS(liveScript)
	}
	if s := p.Sprint; s != nil {
		c.DisplayStatus, c.Status = s.DisplayStatus()
		c.Worked = s.Worked
		c.Timeline = newTimeline(*s)
		c.Graph = newGraph(s.Lanes, p.Report.CriticalPath.Stories)
		shown := &galleries{source: p.Artifacts, token: token}
		c.Stories = newStories(*s, shown)
		c.AuditArtifacts = shown.of(s.State.Audit().Artifacts)
	}
	var page bytes.Buffer
	if err := parsed().Execute(&page, c); err != nil {
		return nil, fmt.Errorf("draw the page: %w", err)
	}
	// The file may be printed to a terminal, and a browser reorders text too.
	return bytes.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) && !unicode.IsSpace(r) {
			return unicode.ReplacementChar
		}
		return r
	}, page.Bytes()), nil
}

// policy backs up the templates' escaping: nothing loads from elsewhere, and no script runs but the page's own.
func policy(live bool) string {
	const static = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; img-src data:"
	if !live {
		return static
	}
	sum := sha256.Sum256([]byte(liveScript))
	return static + " 'self'; connect-src 'self'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// percent is rounded to hundredths, and stays between 0 and 100.
func percent[N ~int64 | ~float64](part, whole N) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(int(min(max(float64(part)/float64(whole), 0), 1)*1e4)) / 100
}

// anchor is the id of a story's place in the page.
func anchor(id backlog.StoryID) string { return fmt.Sprintf("story-%x", string(id)) }

// piece is a stretch of an agent's text, which is code if backticks were around it.
type piece struct {
	Text string
	Code bool
}

func splitCode(text string) []piece {
	parts := strings.Split(text, "`")
	if len(parts)%2 == 0 || strings.Contains(text, "``") {
		return []piece{{Text: text}}
	}
	pieces := make([]piece, len(parts))
	for i, part := range parts {
		pieces[i] = piece{part, i%2 == 1}
	}
	return pieces
}

// tone is the class that colours a verdict.
func tone(verdict verdicts.Verdict) string {
	switch {
	case verdict == verdicts.Pass || verdict == verdicts.Delivered:
		return "good"
	case verdicts.Ruling{Verdict: verdict}.Fails():
		return "bad"
	default:
		return "note"
	}
}
