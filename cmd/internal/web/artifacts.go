package web

import (
	"encoding/base64"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/artifacts"
)

const (
	// maxExcerpt is how much of a text the page shows, in bytes.
	maxExcerpt = 4 << 10
	// maxEmbedded bounds the artifacts in a page that is a file, in bytes.
	maxEmbedded = 32 << 20
	// opaque is the type of all but raster images, so that no browser interprets them.
	opaque = "application/octet-stream"
)

// rasterTypes cannot hold a script, as SVG can.
var rasterTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// mediaType goes by the content, since an agent chose the name.
func mediaType(content []byte) string {
	if found := http.DetectContentType(content); slices.Contains(rasterTypes, found) {
		return found
	}
	return opaque
}

// Artifacts gives a page the content of the files that agents left. It is safe for concurrent use.
type Artifacts struct {
	Read func(artifacts.Artifact) ([]byte, error)
	// previews spare a live page from reading every file each second.
	previews sync.Map
}

// preview is how a file is shown: as an image, as the start of its text, or by its name alone.
type preview struct {
	Image   bool
	Excerpt string
}

func (a *Artifacts) preview(artifact artifacts.Artifact) (preview, error) {
	if known, ok := a.previews.Load(artifact); ok {
		return known.(preview), nil
	}
	content, err := a.Read(artifact)
	if err != nil {
		return preview{}, err
	}
	p := preview{Image: mediaType(content) != opaque}
	if !p.Image && utf8.Valid(content) && !slices.Contains(content, 0) {
		p.Excerpt = text.StripANSI(text.Head(string(content), maxExcerpt))
		if len(content) > maxExcerpt {
			p.Excerpt += "\n…"
		}
	}
	a.previews.Store(artifact, p)
	return p, nil
}

// gallery is the artifacts of a round or an audit.
type gallery struct {
	Figures []figure
	Omitted []string
}

type figure struct {
	artifacts.Artifact
	preview
	// URL is empty where the page cannot give the content, and Absent then says why.
	URL    template.URL
	Absent string
}

// galleries draws the artifacts of one page.
type galleries struct {
	source *Artifacts
	// token is the server's. A file has none, and embeds the content.
	token    string
	embedded int
}

func (g *galleries) of(sets artifacts.Sets) gallery {
	shown := gallery{Omitted: sets.Omitted()}
	for _, artifact := range sets.All() {
		f, err := g.figure(artifact)
		if err != nil {
			f = figure{Artifact: artifact, Absent: "cannot be read in this clone"}
		}
		shown.Figures = append(shown.Figures, f)
	}
	return shown
}

func (g *galleries) figure(artifact artifacts.Artifact) (f figure, err error) {
	f.Artifact = artifact
	if f.preview, err = g.source.preview(artifact); err != nil {
		return f, err
	}
	if g.token != "" {
		f.URL = template.URL(artifactPath(artifact) + "?token=" + url.QueryEscape(g.token))
		return f, nil
	}
	content, err := g.source.Read(artifact)
	if err != nil {
		return f, err
	}
	if g.embedded+len(content) > maxEmbedded {
		f.Absent = "does not fit in this file, and is in the record"
		return f, nil
	}
	g.embedded += len(content)
	f.URL = template.URL("data:" + mediaType(content) + ";base64," + base64.StdEncoding.EncodeToString(content))
	return f, nil
}

func artifactPath(artifact artifacts.Artifact) string {
	return "/artifacts/" + url.PathEscape(string(artifact.Commit)) + "/" + artifact.Name
}

// shownArtifacts lists those that the page has.
func (p Page) shownArtifacts() []artifacts.Artifact {
	if p.Sprint == nil {
		return nil
	}
	all := p.Sprint.State.Audit().Artifacts.All()
	for _, lane := range p.Sprint.Lanes {
		all = append(all, lane.Source.Round().Artifacts.All()...)
	}
	return all
}

// serveArtifact serves only what the page shows, and so no other file of the repository.
func serveArtifact(w http.ResponseWriter, r *http.Request, page Page) {
	shown := page.shownArtifacts()
	at := slices.IndexFunc(shown, func(a artifacts.Artifact) bool { return artifactPath(a) == r.URL.EscapedPath() })
	if at < 0 {
		http.NotFound(w, r)
		return
	}
	content, err := page.Artifacts.Read(shown[at])
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	kind := mediaType(content)
	if kind == opaque {
		w.Header().Set("Content-Disposition", `attachment; filename="`+shown[at].Name+`"`)
	}
	w.Header().Set("Content-Type", kind)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write(content)
}
