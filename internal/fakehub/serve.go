package fakehub

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
)

const (
	apiRoot   = "/api/v3"
	graphPath = "/api/graphql"
)

// gitRoot is the path of the repository, or of someone's fork.
func gitRoot(owner string) string { return "/" + owner + "/" + Name + ".git" }

// Request is a request that the hub has served.
type Request struct {
	// Line is the method and the path within the repository, as in
	// "POST /pulls/1/reviews" or "GET /user"; for GraphQL the operation, as in
	// "query PullState" or "mutation Resolve"; and for git "git push",
	// "git fetch" or "git refs".
	Line   string
	Status int
	// Write is set for a push or an API write that was not refused.
	Write bool
}

// Requests returns what has been served, oldest first.
func (h *Hub) Requests() []Request {
	defer h.lock()()
	return slices.Clone(h.requests)
}

// Spent returns how many requests have cost quota: all but git's and the 304s.
func (h *Hub) Spent() int {
	return len(slices.DeleteFunc(h.Requests(), func(r Request) bool {
		return r.Status == http.StatusNotModified || strings.HasPrefix(r.Line, "git ")
	}))
}

// recorder holds a reply back until the hub has decided what becomes of it.
type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }

func (h *Hub) handler(middleware []func(http.Handler) http.Handler) http.Handler {
	mux := http.NewServeMux()
	for pattern, route := range routes {
		handler := h.endpoint(route)
		for _, wrap := range middleware {
			handler = wrap(handler)
		}
		mux.Handle(strings.Replace(pattern, " ", " "+apiRoot, 1), handler)
	}
	mux.Handle("POST "+graphPath, h.endpoint((*Hub).graphQL))
	for _, pattern := range []string{"/info/refs", "/git-upload-pack", "/git-receive-pack"} {
		mux.HandleFunc(gitRoot("{owner}")+pattern, h.serveGit)
	}
	mux.HandleFunc(apiRoot+"/", func(w http.ResponseWriter, r *http.Request) {
		h.fail("%s %s is not served", r.Method, r.URL.Path)
		notFound.write(w)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.serve(mux, w, r) })
}

func (h *Hub) serve(mux http.Handler, w http.ResponseWriter, r *http.Request) {
	body, err := buffer(r)
	if err != nil {
		return
	}
	request := Request{Line: lineOf(r, body)}
	reply := &recorder{header: http.Header{}, status: http.StatusOK}

	h.mu.Lock()
	before := h.settings.Before
	h.mu.Unlock()
	if before != nil {
		before(request.Line)
	}

	h.mu.Lock()
	fault := h.takeFault(request.Line)
	if !fault.refuse(reply, r) {
		mux.ServeHTTP(reply, r)
		applyETag(reply, r)
		request.Write = wrote(request.Line, reply)
	}
	request.Status = reply.status
	h.requests = append(h.requests, request)
	afterWrite := h.settings.AfterWrite
	h.mu.Unlock()

	h.runCI()
	if request.Write && afterWrite != nil {
		afterWrite(request)
	}
	if fault == LostReply {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), reply.header)
	w.WriteHeader(reply.status)
	_, _ = reply.WriteTo(w)
}

func lineOf(r *http.Request, body []byte) string {
	if r.URL.Path == graphPath {
		return parseOperation(body).name()
	}
	switch _, service, _ := strings.Cut(r.URL.Path, Name+".git"); service {
	case "/git-receive-pack":
		if len(body) > len("0000") { // Git probes with an empty request before a large one.
			return "git push"
		}
		return "git refs"
	case "/git-upload-pack":
		return "git fetch"
	case "/info/refs":
		return "git refs"
	}
	path := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, apiRoot), "/repos/"+Owner+"/"+Name)
	return r.Method + " " + cmp.Or(path, "/")
}

func wrote(line string, reply *recorder) bool {
	switch verb, _, _ := strings.Cut(line, " "); verb {
	case http.MethodGet, "query":
		return false
	case "git":
		return line == "git push" && strings.Contains(reply.String(), "ok refs/")
	case "mutation":
		return strings.HasPrefix(reply.String(), `{"data"`)
	}
	return reply.status < http.StatusMultipleChoices
}

func applyETag(reply *recorder, r *http.Request) {
	if r.Method != http.MethodGet || reply.status != http.StatusOK || !strings.HasPrefix(r.URL.Path, apiRoot) {
		return
	}
	tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(reply.Bytes()))
	if r.Header.Get("If-None-Match") == tag {
		*reply = recorder{header: http.Header{}, status: http.StatusNotModified}
	}
	reply.header.Set("ETag", tag)
}

// FaultKind is a way for a request to go wrong.
type FaultKind string

// The kinds of fault. The limits ask for a wait of one second.
const (
	// TooManyRequests is a 429.
	TooManyRequests FaultKind = "429"
	// SecondaryLimit is a 403 with Retry-After.
	SecondaryLimit FaultKind = "secondary-limit"
	// QuotaSpent is a 403 with nothing remaining, or GraphQL's error in a 200.
	QuotaSpent FaultKind = "quota-spent"
	// ServerError is a 502.
	ServerError FaultKind = "502"
	// LostReply carries the request out, and drops the connection.
	LostReply FaultKind = "lost-reply"
	// BaseModified is the 405 of a merge that lost a race for the base.
	BaseModified FaultKind = "base-modified"
)

// Fault makes future requests fail.
type Fault struct {
	Kind FaultKind
	// On is a part of the [Request.Line] to match. Empty is any call of the API.
	On string
	// Times is how many requests it affects, and at least one.
	Times int
}

// Inject adds a fault for future requests. Faults apply in the order added.
func (h *Hub) Inject(fault Fault) {
	defer h.lock()()
	fault.Times = max(fault.Times, 1)
	h.faults = append(h.faults, fault)
}

// UnusedFaults returns the faults that have not been triggered, so that a script can
// tell that it tested what it meant to.
func (h *Hub) UnusedFaults() []Fault {
	defer h.lock()()
	return immutable.Filter(h.faults, func(fault Fault) bool { return fault.Times > 0 })
}

func (h *Hub) takeFault(line string) FaultKind {
	for i, fault := range h.faults {
		if fault.Times > 0 && strings.Contains(line, fault.On) && (fault.On != "" || !strings.HasPrefix(line, "git ")) {
			h.faults[i].Times--
			return fault.Kind
		}
	}
	return ""
}

// refuse answers in place of the handler, and reports whether it did.
func (k FaultKind) refuse(w http.ResponseWriter, r *http.Request) bool {
	var a answer
	switch k {
	case TooManyRequests:
		w.Header().Set("Retry-After", "1")
		a = refuse(http.StatusTooManyRequests, "Too many requests")
	case SecondaryLimit:
		w.Header().Set("Retry-After", "1")
		a = refuse(http.StatusForbidden, "You have exceeded a secondary rate limit.")
	case QuotaSpent:
		w.Header().Set("X-Ratelimit-Remaining", "0")
		w.Header().Set("X-Ratelimit-Reset", strconv.FormatInt(time.Now().Unix(), 10))
		a = refuse(http.StatusForbidden, "API rate limit exceeded")
		if r.URL.Path == graphPath {
			a = graphError("RATE_LIMITED", "API rate limit exceeded")
		}
	case ServerError:
		a = refuse(http.StatusBadGateway, "Server Error")
	case BaseModified:
		a = refuse(http.StatusMethodNotAllowed, "Base branch was modified. Review and try the merge again.")
	default:
		return false
	}
	a.write(w)
	return true
}
