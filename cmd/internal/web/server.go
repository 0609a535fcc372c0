package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Listener is a port on loopback, and the token that every request to it needs,
// since other users and programs on the machine can reach the port too.
type Listener struct {
	net.Listener
	token string
}

// Listen takes a port: any free one, for 0.
func Listen(port uint16) (Listener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	return Listener{Listener: listener, token: rand.Text()}, err
}

// URL is the page's address. The token stays in it, because a browser would
// send a cookie to every other port of the host as well.
func (l Listener) URL() string {
	return "http://" + l.Addr().String() + "/?token=" + l.token
}

// Serve serves the page that look gives, which keeps itself up to date, until ctx ends.
func Serve(ctx context.Context, listener Listener, look func() (Page, error)) error {
	server := &http.Server{Handler: handler(listener.token, look), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func handler(token string, look func() (Page, error)) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		var html []byte
		page, err := look()
		if err == nil {
			html, err = page.render(token)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy(true)+"; frame-ancestors 'none'")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "no-referrer")
		_, _ = w.Write(html)
	})
	routes.HandleFunc("GET /artifacts/", func(w http.ResponseWriter, r *http.Request) {
		page, err := look()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		serveArtifact(w, r, page)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A site whose name is made to resolve to loopback could otherwise read the page.
		// Any port will do, so that the page can be forwarded over SSH.
		if host := (&url.URL{Host: r.Host}).Hostname(); !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, strings.ToLower(host)) {
			http.Error(w, "This page is served to localhost only.", http.StatusForbidden)
			return
		}
		if subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(token)) != 1 {
			http.Error(w, "The token is missing or wrong: open the whole address that `scrum watch --web` printed.", http.StatusForbidden)
			return
		}
		routes.ServeHTTP(w, r)
	})
}
