package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/sprints/roles"
)

// What Fleet.Queues routes besides single roles.
const (
	ChecksWork = "checks"
	PanelWork  = roles.WholePanel
)

// Fleet says how to reach the workers that do a sprint's jobs on other machines.
type Fleet struct {
	// Address is the HOST:PORT of a Temporal server. Without one, jobs are done here.
	Address   string `yaml:"address" json:"address"`
	Namespace string `yaml:"namespace" json:"namespace"`
	// Queue is the task queue of all the work that Queues does not send to another.
	Queue  string            `yaml:"queue" json:"queue"`
	Queues map[string]string `yaml:"queues" json:"queues,omitempty"`
	// Remote is the git remote that carries the code.
	Remote string `yaml:"remote" json:"remote"`
	// PublishUnpushed lets jobs take along commits that the user has not pushed.
	PublishUnpushed bool `yaml:"publish_unpushed" json:"publish_unpushed,omitempty"`

	// TLS is also turned on by an API key, and by any of the three PEM files.
	TLS     bool   `yaml:"tls" json:"tls,omitempty"`
	TLSCA   string `yaml:"tls_ca" json:"tls_ca,omitempty"`
	TLSCert string `yaml:"tls_cert" json:"tls_cert,omitempty"`
	TLSKey  string `yaml:"tls_key" json:"tls_key,omitempty"`

	// Attempts is how often a job is given to a worker, and Silence how long one may go unheard before it counts as lost.
	Attempts int      `yaml:"attempts" json:"attempts"`
	Silence  Duration `yaml:"silence" json:"silence"`
	// Wait is how long to do without the server, the remote or a worker.
	Wait Duration `yaml:"wait" json:"wait"`
}

// DefaultFleet is a fleet that lacks only its address.
func DefaultFleet() Fleet {
	return Fleet{Namespace: "default", Queue: "scrum", Remote: "origin", Attempts: 3, Silence: Duration(time.Minute), Wait: Duration(2 * time.Minute)}
}

// On reports whether jobs go to a fleet.
func (f Fleet) On() bool { return f.Address != "" }

// QueueOf returns the task queue of a role's calls.
func (f Fleet) QueueOf(role roles.Role) string {
	if role.CastsVotes() {
		return cmp.Or(f.Queues[string(role)], f.Queues[PanelWork], f.Queue)
	}
	return cmp.Or(f.Queues[string(role)], f.Queue)
}

// ChecksQueue returns the task queue of the checks.
func (f Fleet) ChecksQueue() string { return cmp.Or(f.Queues[ChecksWork], f.Queue) }

// AllQueues lists the task queues that are named, sorted.
func (f Fleet) AllQueues() []string {
	queues := append(slices.Collect(maps.Values(f.Queues)), f.Queue)
	slices.Sort(queues)
	return slices.Compact(queues)
}

const (
	maxFleetAttempts = 10
	// leastSilence leaves room for a few heartbeats.
	leastSilence = Duration(2 * time.Second)
)

var hostAndPort = regexp.MustCompile(`^(?:[\w.-]+|\[[\w:.%]+\]):[1-9]\d*$`)

// settleFleet drops the defaults of a fleet that no file asks for, and a fleet
// that a project turns off with an empty address.
func settleFleet(c *Config, origins Origins) {
	_, named := origins["fleet"]
	_, addressed := origins["fleet.address"]
	if !c.Fleet.On() && (addressed || !named) {
		c.Fleet = Fleet{}
	}
}

func (v *validator) fleet(f Fleet) {
	switch {
	case !f.On() && f.Queue == "":
		return
	case !f.On():
		v.fail("fleet", "has no address: add the Temporal server's, as in address: localhost:7233")
	case !hostAndPort.MatchString(f.Address):
		v.fail("fleet.address", "is not HOST:PORT: write it like localhost:7233, with no scheme or password")
	case strings.TrimSpace(f.Namespace) == "":
		v.fail("fleet.namespace", "is empty: name a Temporal namespace, such as default")
	case f.Remote == "":
		v.fail("fleet.remote", "is empty: name a git remote, such as origin")
	case f.TLSCert != "" && f.TLSKey == "":
		v.fail("fleet.tls_cert", "has no key: add fleet.tls_key")
	case f.TLSKey != "" && f.TLSCert == "":
		v.fail("fleet.tls_key", "has no certificate: add fleet.tls_cert")
	case f.Silence < leastSilence:
		v.fail("fleet.silence", "is %s: give at least %s", time.Duration(f.Silence), time.Duration(leastSilence))
	}
	v.queue("fleet.queue", f.Queue)
	for _, work := range slices.Sorted(maps.Keys(f.Queues)) {
		key := child("fleet.queues", work)
		if known := queuedWork(); !slices.Contains(known, work) {
			v.fail(key, "is not a known role: %s", suggest(work, known))
		}
		v.queue(key, f.Queues[work])
	}
	v.between("fleet.attempts", f.Attempts, 1, maxFleetAttempts)
	v.positive("fleet.wait", f.Wait)
}

// queuedWork lists what can have a task queue of its own.
func queuedWork() []string {
	return append([]string{ChecksWork, PanelWork}, names(roles.All())...)
}

func (v *validator) queue(key, queue string) {
	if !isPlainWord(queue) || len(queue) != utf8.RuneCountInString(queue) {
		v.fail(key, `is %.60q: name a task queue with one word of ASCII letters, digits, "-" and "_"`, queue)
	}
}
