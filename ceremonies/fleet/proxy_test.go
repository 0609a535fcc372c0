package fleet_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/fleet"
	. "github.com/scrum-cli/scrum/ceremonies/internal/jobtest" //nolint:revive // These tests are written in its terms.
	"github.com/scrum-cli/scrum/internal/credentials"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

// proxy stands before the server with TLS, and asks for a client's certificate.
type proxy struct {
	address, cert, key string
	// apiKey is what it insists on, if anything.
	apiKey string
	// refused is part of the names of the requests that fail, as if the network did.
	refused atomic.Pointer[string]
	// jobs is locked while the jobs that the server hands out are kept from the worker.
	jobs sync.RWMutex
}

func newProxy(t *testing.T, apiKey string) *proxy {
	t.Helper()
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Address})
	forward.Transport, forward.ErrorLog = transport, log.New(io.Discard, "", 0)

	p := &proxy{apiKey: apiKey}
	forward.ModifyResponse = func(response *http.Response) error {
		if strings.HasSuffix(response.Request.URL.Path, "PollActivityTaskQueue") {
			p.jobs.RLock()
			defer p.jobs.RUnlock()
		}
		return nil
	}
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch refused := p.refused.Load(); {
		case refused != nil && strings.Contains(r.URL.Path, *refused):
			w.WriteHeader(http.StatusServiceUnavailable)
		case p.apiKey != "" && r.Header.Get("Authorization") != "Bearer "+p.apiKey:
			w.WriteHeader(http.StatusUnauthorized)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	front.EnableHTTP2, front.TLS, front.Config.ErrorLog = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, forward.ErrorLog
	front.StartTLS()
	t.Cleanup(func() { front.CloseClientConnections(); front.Close(); transport.CloseIdleConnections() })

	key, err := x509.MarshalPKCS8PrivateKey(front.TLS.Certificates[0].PrivateKey)
	Must(t, err)
	dir := t.TempDir()
	gittest.Write(t, dir, gittest.Files{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})),
		"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	p.address, p.cert, p.key = front.Listener.Addr().String(), filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	return p
}

func (p *proxy) route(f *config.Fleet) {
	f.Address, f.TLSCA, f.TLSCert, f.TLSKey = p.address, p.cert, p.cert, p.key
}

// between puts the proxy between a worker and the server.
func (p *proxy) between(opts *fleet.WorkerOptions) { p.route(&opts.Config.Fleet) }

func (p *proxy) refuse(requests string) { p.refused.Store(&requests) }
func (p *proxy) restore()               { p.refused.Store(nil) }

// holdJobs makes the worker look suspended: it is given jobs, and starts them only after release.
func (p *proxy) holdJobs() (release func()) {
	p.jobs.Lock()
	return sync.OnceFunc(p.jobs.Unlock)
}

func TestTLSAndAPIKey(t *testing.T) {
	const key = "k3y-8f41c0de77aa90b2"
	p := newProject(t, config.Config{})
	gate := newProxy(t, key)
	gate.route(&p.Config.Fleet)
	p.restart()
	Contains(t, "without the key", fmt.Sprint(p.driver.Ready(t.Context())), "refuses this client: set SCRUM_FLEET_API_KEY")

	t.Setenv(credentials.FleetKey, key)
	p.Config.Fleet.TLSCA = ""
	p.restart()
	Contains(t, "without the authority", fmt.Sprint(p.driver.Ready(t.Context())), "certificate signed by unknown authority")

	gate.route(&p.Config.Fleet)
	p.restart()
	p.startWorker("w1")
	Must(t, p.driver.Ready(t.Context()))
	Same(t, "what an agent sees of the key", p.Call(p.Reviewer(`echo "[$SCRUM_FLEET_API_KEY]"`)).Report, "[]\n")
}
