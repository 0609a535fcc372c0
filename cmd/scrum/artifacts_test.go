package main

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

// serveArtifacts runs a sprint whose verifier leaves an image and markup, and returns its live page's address.
func serveArtifacts(t *testing.T, s *stage) string {
	t.Helper()
	var shot bytes.Buffer
	if err := png.Encode(&shot, image.NewGray(image.Rect(0, 0, 900, 300))); err != nil {
		t.Fatal(err)
	}
	gittest.Write(t, s.dir, gittest.Files{
		"left/home.png": shot.String(), "left/markup.png": markup, "left/logo.svg": `<svg xmlns="http://www.w3.org/2000/svg"/>`,
		"agent/verifier": `cp "$WORK"/left/* "$SCRUM_ARTIFACTS"`,
	})
	s.scrum(t, 0, "run", "--backlog", "../backlog.md", "Show it")
	_, stdout := s.start(t, "watch", "--web")
	address, _ := stdout.ReadString('\n')
	return strings.TrimSpace(address)
}

func TestLivePageServesArtifacts(t *testing.T) {
	t.Parallel()
	address, err := url.Parse(serveArtifacts(t, newStage(t)))
	if err != nil {
		t.Fatal(err)
	}
	get := func(path string) (int, http.Header, string) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address.Host+path, nil)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode, response.Header, string(body)
	}
	query := "?" + address.RawQuery
	_, _, page := get("/" + query)
	dir := regexp.MustCompile(`/artifacts/\w+/`).FindString(page)

	const opaque = "application/octet-stream"
	for name, want := range map[string]string{"home.png": "image/png", "markup.png": opaque, "logo.svg": opaque} {
		status, header, _ := get(dir + name + query)
		download := strings.HasPrefix(header.Get("Content-Disposition"), "attachment")
		if status != http.StatusOK || header.Get("Content-Type") != want || download != (want == opaque) || header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s: status %d with %v", name, status, header)
		}
	}
	for path, want := range map[string]int{
		dir + "home.png": http.StatusForbidden, dir + "other.png" + query: http.StatusNotFound, "/artifacts/HEAD/src/hello.sh" + query: http.StatusNotFound,
	} {
		if status, _, _ := get(path); status != want {
			t.Errorf("%s: status %d, want %d", path, status, want)
		}
	}
}

func TestBrowserShowsArtifacts(t *testing.T) {
	t.Parallel()
	b, s := newTab(t), newStage(t)
	live := serveArtifacts(t, s)
	s.scrum(t, 0, "report", "--html", "../report.html")
	for _, address := range []string{live, "file://" + s.path("report.html")} {
		b.open(address)
		b.holds(`$$("main img").map(image => image.naturalWidth)`, "900")
		b.holds(`$$(".artifacts a").map(link => link.download)`, "logo.svg,markup.png")
		b.holds(`$$(".artifacts pre")[1].innerText`, markup)
		b.holds(`document.title`, "sprint-1 · closed · Show it")
	}
	b.send("Emulation.setDeviceMetricsOverride", `{"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": false}`)
	b.holds(`innerWidth == 390 && document.documentElement.scrollWidth <= 390`, "true")
}
