package fleet

import (
	"crypto/rand"
	"path"
	"regexp"
	"strings"

	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

const (
	jobActivity   = "scrum-job"
	helloActivity = "scrum-hello"
	// refusedType is that of the error with which a worker refuses a job. Its detail is the worker's name.
	refusedType = "scrum-refused"

	refRoot   = "refs/scrum-fleet/"
	orderName = "order"
	// homeAttempt names the attempt on the worker that holds a call's conversation. The others are numbered.
	homeAttempt = "home"
)

// driverQueue is polled by the driver of a sprint's place, which answers a hello there.
func driverQueue(place string) string { return place + "/driver" }

// helloQueue is polled by all of a queue's workers, even by those too busy to poll the queue itself.
func helloQueue(queue string) string { return queue + "/hello" }

// homeQueue is polled by one worker alone.
func homeQueue(queue, worker string) string { return queue + "@" + worker }

// notInName is what cannot be in both a ref and an activity's id, which travels in a header.
var notInName = regexp.MustCompile(`[^\w-]+`)

// unique makes a name that no other clone or driver will.
func unique(name string) string {
	name = notInName.ReplaceAllString(name, "-")
	return name[:min(len(name), 80)] + "-" + strings.ToLower(rand.Text()[:10])
}

// jobID is "<place>/<job>". It is the id of the job's activity too.
type jobID string

func (id jobID) place() string { return path.Dir(string(id)) }
func (id jobID) name() string  { return path.Base(string(id)) }

func (id jobID) ref(name string) gitops.Ref { return gitops.Ref(refRoot + string(id) + "/" + name) }

func placeRefs(place string) string { return refRoot + place + "/" }

// ticket is the input of a job's activity.
type ticket struct {
	Version string      `json:"version"`
	Job     jobID       `json:"job"`
	Order   gitops.Hash `json:"order"`
	Home    bool        `json:"home,omitempty"`
	// Skipped is added to the attempts' numbers, which start again in each of a job's activities.
	Skipped int `json:"skipped,omitempty"`
	// Spent is what the attempts of those earlier activities have consumed.
	Spent map[string]calls.Usage `json:"spent,omitempty"`
	// Avoid names the workers that are to refuse the job.
	Avoid []string `json:"avoid,omitempty"`
}

// heartbeat is what a running attempt reports. Its Spent includes what the attempts before it last reported.
type heartbeat struct {
	job.Progress
	Attempt string `json:"attempt"`
	// Entries are the newest of the transcript, and From is the index of the first.
	Entries []transcript.Entry `json:"entries,omitempty"`
	From    int                `json:"from,omitempty"`
}

// receipt is the result of a job's activity: the one parcel that counts.
type receipt struct {
	Attempt string                 `json:"attempt"`
	Parcel  gitops.Hash            `json:"parcel"`
	Spent   map[string]calls.Usage `json:"spent,omitempty"`
}

// hello is a worker's answer to the question whether any is there.
type hello struct {
	Worker  string `json:"worker"`
	Version string `json:"version"`
}

func versionError(worker, theirs, drivers string) error {
	return advice.Errorf("the worker %s is scrum-fleet %s, and the driver is %s", worker, theirs, drivers).WithFix("install the same version on both")
}

// order is a job as git carries it. It has one of Call and Check.
type order struct {
	Call  *job.Call  `json:"call,omitempty"`
	Check *job.Check `json:"check,omitempty"`
	// Config has only the settings that a pool reads.
	Config config.Config `json:"config"`
	// Driver is the jobmark.DriverName of the driver's clone.
	Driver string `json:"driver"`
}

// parcel is the result of an attempt. Its commit also holds the job's log files, under logsDir.
type parcel struct {
	Worker     string             `json:"worker"`
	Call       *calls.Result      `json:"call,omitempty"`
	Transcript []transcript.Entry `json:"transcript,omitempty"`
	Check      *job.CheckResult   `json:"check,omitempty"`
	// Kept are the commits that the call saved, by the last part of their refs' names.
	Kept map[string]gitops.Hash `json:"kept,omitempty"`
	// Logs and Saved are what the result calls the job's directory and the prefix of those refs.
	Logs  string     `json:"logs,omitempty"`
	Saved gitops.Ref `json:"saved,omitempty"`
}

const logsDir = "logs"

// complete reports whether doing the job again could give no more.
func (p parcel) complete() bool {
	return p.Check != nil || p.Call != nil && p.Call.Outcome == calls.Replied
}

// worktreeOn names a worktree so that a later call finds its worker.
func worktreeOn(worker, dir string) string { return worker + ":" + dir }

func splitWorktree(worktree string) (worker, dir string) {
	if worker, dir, found := strings.Cut(worktree, ":"); found && !strings.Contains(worker, "/") {
		return worker, dir
	}
	return "", worktree
}
