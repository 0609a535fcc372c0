package fleet

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	sdk "go.temporal.io/sdk/worker"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"

	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/internal/credentials"
	"github.com/scrum-cli/scrum/sprints/config"
)

const (
	// connectTimeout is how long anything may take to answer before work has begun, unless fleet.wait is shorter.
	connectTimeout = 15 * time.Second
	// rpcTimeout bounds one request, so that a server which has gone is noticed.
	rpcTimeout = 5 * time.Second
)

func startupTimeout(f config.Fleet) time.Duration { return min(time.Duration(f.Wait), connectTimeout) }

// dial connects to the server. Root is the directory that relative paths start from.
func dial(ctx context.Context, f config.Fleet, root, identity string) (client.Client, error) {
	// An empty address would be the SDK's own default.
	if !f.On() {
		return nil, advice.Errorf("no Temporal server is named").WithFix("set fleet.address in %s", config.Path)
	}
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 200*time.Millisecond, 2*time.Second
	options := client.Options{
		HostPort: f.Address, Namespace: f.Namespace, Identity: identity,
		Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
		ConnectionOptions: client.ConnectionOptions{
			DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: connectTimeout})},
		},
	}
	key := os.Getenv(credentials.FleetKey)
	if key != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(key)
	}
	var err error
	if f.TLS || key != "" || f.TLSCA != "" || f.TLSCert != "" {
		if options.ConnectionOptions.TLS, err = tlsConfig(f, root); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	server, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, explainServer(f, err)
	}
	return server, nil
}

func tlsConfig(f config.Fleet, root string) (*tls.Config, error) {
	locate := func(path string) string {
		path = sandbox.FromHome(path)
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(root, path)
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.TLSCA != "" {
		pem, err := os.ReadFile(locate(f.TLSCA))
		if err != nil {
			return nil, advice.Errorf("fleet.tls_ca cannot be read (%w)", err).WithFix("correct the path")
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, advice.Errorf("%s holds no certificate", f.TLSCA).WithFix("point fleet.tls_ca at a PEM file")
		}
	}
	if f.TLSCert != "" {
		pair, err := tls.LoadX509KeyPair(locate(f.TLSCert), locate(f.TLSKey))
		if err != nil {
			return nil, advice.Errorf("fleet.tls_cert and fleet.tls_key cannot be used (%w)", err).WithFix("point them at a matching pair of PEM files")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// startPoller serves one activity on one task queue.
func startPoller(server client.Client, queue, name string, do any, options sdk.Options) (sdk.Worker, error) {
	options.DisableWorkflowWorker = true
	poller := sdk.New(server, queue, options)
	poller.RegisterActivityWithOptions(do, activity.RegisterOptions{Name: name})
	if err := poller.Start(); err != nil {
		return nil, err
	}
	return poller, nil
}

// request makes one request to its end, so that it is known whether the server took it.
func request(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rpcTimeout)
	defer cancel()
	return do(ctx)
}

func codeOf(err error) codes.Code {
	if known, ok := errors.AsType[serviceerror.ServiceError](err); ok {
		return known.Status().Code()
	}
	return serviceerror.ToStatus(err).Code()
}

// transient reports whether the same request may work later.
func transient(err error) bool {
	switch codeOf(err) {
	case codes.Unavailable, codes.DeadlineExceeded, codes.Canceled, codes.ResourceExhausted, codes.Aborted, codes.Internal:
		return true
	default:
		return false
	}
}

// unknownActivity reports whether the server has no such activity, or has given up on that attempt.
func unknownActivity(err error) bool {
	_, unknown := errors.AsType[*serviceerror.NotFound](err)
	return unknown
}

// explainServer turns a failed request into a cause and its fix.
func explainServer(f config.Fleet, err error) error {
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
		return advice.Errorf("the Temporal server at %s has no namespace %q", f.Address, f.Namespace).WithFix("create it, or correct fleet.namespace")
	}
	switch codeOf(err) {
	case codes.Unauthenticated, codes.PermissionDenied:
		return advice.Errorf("the Temporal server at %s refuses this client", f.Address).
			WithFix("set %s, or fleet.tls_cert and fleet.tls_key (%w)", credentials.FleetKey, err)
	case codes.Unimplemented:
		return advice.Errorf("the Temporal server at %s runs no standalone activities", f.Address).
			WithFix("upgrade it, or have them enabled for the namespace (%w)", err)
	case codes.Unavailable, codes.DeadlineExceeded:
		return advice.Errorf("no Temporal server answers at %s", f.Address).WithFix("start it, or correct fleet.address and the TLS keys (%w)", err)
	default:
		return fmt.Errorf("the Temporal server at %s refused a request: %w", f.Address, err)
	}
}
