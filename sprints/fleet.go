package sprints

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// FleetKeyVariable holds the API key of a fleet's server. It is no setting, since a sprint records those.
const FleetKeyVariable = "SCRUM_FLEET_API_KEY"

// What Fleet.Queues routes besides single roles.
const (
	ChecksWork = "checks"
	PanelWork  = wholePanel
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
func (f Fleet) QueueOf(role Role) string {
	if role.votes() {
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
