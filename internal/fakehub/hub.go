// Package fakehub is a small GitHub Enterprise host on loopback, with one real bare
// repository. It serves the REST and GraphQL calls of package github, and git over
// HTTP. A script plays everyone else: CI, people and network faults. The tests and
// `scrum demo` use it.
//
// The script's methods return no errors. One that cannot be carried out, such
// as a comment on a pull request that does not exist, is reported by [Hub.Err].
package fakehub

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
)

// The hub's one repository, and the one token that it accepts.
const (
	Owner         = "example"
	Name          = "project"
	DefaultBranch = "main"
	Token         = "fakehub-token"
)

// Permission is what somebody may do in the repository.
type Permission string

// The permissions. Anyone who is not listed may read.
const (
	Read  Permission = "read"
	Write Permission = "write"
	Admin Permission = "admin"
)

// Rules guard the default branch. Any rule also closes it to pushes over HTTP.
type Rules struct {
	Checks    []string
	Approvals int
	// UpToDate wants the base merged into the head.
	UpToDate        bool
	DismissStale    bool
	ApproveLastPush bool
	ResolveThreads  bool
	MergeQueue      bool
	MergeMethods    []github.MergeMethod
}

// Settings is how the hub behaves. Callbacks may call the Hub.
type Settings struct {
	// Login is the token's user: "developer" at first, who may write. One that ends in
	// "[bot]" is an App.
	Login string
	// Permissions is by login. At first "maintainer" is an admin, and
	// "reviewer" may write.
	Permissions map[string]Permission
	// Ruleset and Protection are GitHub's two ways to guard a branch. Under a
	// Ruleset alone, GraphQL's reviewDecision is null.
	Ruleset, Protection *Rules
	// MergeMethods are those that the repository allows: at first, all.
	MergeMethods []github.MergeMethod

	// Private makes git ask for the token.
	Private bool
	// FreePlan has no rulesets.
	FreePlan bool
	// FineGrained keeps the token from check runs.
	FineGrained bool
	// NoWorkflowScope refuses pushes that change .github/workflows.
	NoWorkflowScope bool
	// EditableForks lets maintainers push to the heads of pull requests from forks.
	EditableForks bool
	// StaleReads is how many reads of a pull request show the old head after a push.
	StaleReads int
	// ComputingReads is how many reads after a change show mergeable as null.
	ComputingReads int

	// CI decides the checks of each new head of an open pull request. As on
	// GitHub, it is not asked while the pull request conflicts.
	CI func(Pull) []Check
	// Before is called with each request's Line before it is served, to simulate a race.
	Before func(line string)
	// AfterWrite is called when an API write or a push has taken effect, and
	// before its reply is sent.
	AfterWrite func(Request)
}

// Hub is a running fake. It is safe for concurrent use.
type Hub struct {
	dir        string
	site, logs string
	servers    []*http.Server
	serving    sync.WaitGroup

	// mu guards all that follows, and the repository.
	mu       sync.Mutex
	settings Settings
	refs     map[string]gitops.Hash
	items    []*item
	checks   map[gitops.Hash][]run
	faults   []Fault
	requests []Request
	lastID   int64
	failures []error
}

// Start makes an empty bare repository in dir, and serves it. Each middleware wraps
// every REST handler, and finds its route in Request.Pattern. The caller must Close
// the hub, and owns dir.
func Start(dir string, middleware ...func(http.Handler) http.Handler) (*Hub, error) {
	h := &Hub{dir: dir, checks: map[gitops.Hash][]run{}, lastID: firstID, settings: Settings{
		Login:        "developer",
		Permissions:  map[string]Permission{"developer": Write, "reviewer": Write, "maintainer": Admin},
		MergeMethods: []github.MergeMethod{github.MethodMerge, github.MethodSquash, github.MethodRebase},
	}}
	h.create()
	h.site = h.listen(h.handler(middleware))
	h.logs = h.listen(http.HandlerFunc(h.serveLog))
	if h.Err() != nil {
		return nil, h.Close()
	}
	return h, nil
}

// firstID is past 32 bits, as GitHub's ids are.
const firstID = 5_000_000_000

func (h *Hub) newID() int64 {
	h.lastID++
	return h.lastID
}

func (h *Hub) listen(handler http.Handler) (site string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		h.fail("listen on loopback: %w", err)
		return ""
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: handler}
	h.servers = append(h.servers, server)
	h.serving.Go(func() { _ = server.Serve(listener) })
	return "http://" + listener.Addr().String()
}

// Close stops serving, and returns Err.
func (h *Hub) Close() error {
	for _, server := range h.servers {
		_ = server.Close()
	}
	h.serving.Wait()
	return h.Err()
}

// Err reports what should never happen: a token sent to the host of the logs, a
// request that the hub does not serve, or a step of the script that failed.
func (h *Hub) Err() error {
	defer h.lock()()
	return errors.Join(h.failures...)
}

func (h *Hub) fail(format string, args ...any) {
	h.failures = append(h.failures, fmt.Errorf("fake GitHub: "+format, args...))
}

func (h *Hub) lock() (unlock func()) {
	h.mu.Lock()
	return h.mu.Unlock
}

// URL returns the address to give git as a remote.
func (h *Hub) URL() string { return h.web() + ".git" }

func (h *Hub) web() string { return h.site + "/" + Owner + "/" + Name }

// Dir returns the bare repository. A push straight to it bypasses the rules, and is
// noticed at the next read of a pull request.
func (h *Hub) Dir() string { return h.dir }

// Environ returns the variables that give package github the token for this host.
func (h *Hub) Environ() []string {
	return []string{"GH_HOST=" + strings.TrimPrefix(h.site, "http://"), "GH_ENTERPRISE_TOKEN=" + Token}
}

// Configure changes the settings. The function must not call the Hub.
func (h *Hub) Configure(change func(*Settings)) {
	defer h.runCI()
	defer h.lock()()
	change(&h.settings)
}

func (h *Hub) mayWrite(login string) bool {
	return h.settings.Permissions[login] == Write || h.settings.Permissions[login] == Admin
}

func isBot(login string) bool { return strings.HasSuffix(login, "[bot]") }
