package web

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/sprints/stats"
)

func TestServerIsLocalAndReadOnlyAndNeedsItsToken(t *testing.T) {
	listener, err := Listen(0)
	if err != nil {
		t.Fatal(err)
	}
	if address := listener.Addr().(*net.TCPAddr); !address.IP.IsLoopback() {
		t.Errorf("it listens on %s", address)
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- Serve(ctx, listener, func() (Page, error) {
			return Page{Report: stats.Report{Goal: "the private goal"}}, nil
		})
	}()

	other, err := Listen(0)
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	page := strings.TrimPrefix(listener.URL(), "http://"+listener.Addr().String())
	query := strings.TrimPrefix(page, "/")

	for _, c := range []struct {
		method, host, path string
		want               int
	}{
		{"GET", listener.Addr().String(), page, http.StatusOK},
		{"GET", "localhost:8080", page, http.StatusOK},
		{"GET", "[::1]:8080", page, http.StatusOK},
		{"GET", "other.example", page, http.StatusForbidden},
		{"GET", "localhost.other.example:80", page, http.StatusForbidden},
		{"GET", "127.0.0.1.other.example", page, http.StatusForbidden},
		{"POST", "localhost", page, http.StatusMethodNotAllowed},
		{"GET", "localhost", "/page/style.css" + query, http.StatusNotFound},
		{"GET", "localhost", "/", http.StatusForbidden},
		{"HEAD", "localhost", "/", http.StatusForbidden},
		{"GET", "localhost", "/?token=", http.StatusForbidden},
		{"GET", "localhost", page[:len(page)-1], http.StatusForbidden},
		{"GET", "localhost", "/?token=" + other.token, http.StatusForbidden},
		{"GET", "localhost", "/page/style.css", http.StatusForbidden},
	} {
		// Only the header changes: every request goes to the listener.
		request, _ := http.NewRequestWithContext(ctx, c.method, "http://"+listener.Addr().String()+c.path, nil)
		request.Host = c.host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if shown := strings.Contains(string(body), "the private goal"); response.StatusCode != c.want || shown != (c.want == http.StatusOK) {
			t.Errorf("%+v: %s\n%.200s", c, response.Status, body)
		}
	}
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
