package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/sprints"
)

const (
	maxFleetAttempts = 10
	// leastSilence leaves room for a few heartbeats.
	leastSilence = sprints.Duration(2 * time.Second)
)

var hostAndPort = regexp.MustCompile(`^(?:[\w.-]+|\[[\w:.%]+\]):[1-9]\d*$`)

// settleFleet drops the defaults of a fleet that no file asks for, and a fleet
// that a project turns off with an empty address.
func settleFleet(c *sprints.Config, origins Origins) {
	_, named := origins["fleet"]
	_, addressed := origins["fleet.address"]
	if !c.Fleet.On() && (addressed || !named) {
		c.Fleet = sprints.Fleet{}
	}
}

func fleetFault(f sprints.Fleet) *fault {
	switch {
	case !f.On() && f.Queue == "":
		return nil
	case !f.On():
		return faultAt("fleet", "has no address: add the Temporal server's, as in address: localhost:7233")
	case !hostAndPort.MatchString(f.Address):
		return faultAt("fleet.address", "is not HOST:PORT: write it like localhost:7233, with no scheme or password")
	case strings.TrimSpace(f.Namespace) == "":
		return faultAt("fleet.namespace", "is empty: name a Temporal namespace, such as default")
	case f.Remote == "":
		return faultAt("fleet.remote", "is empty: name a git remote, such as origin")
	case f.TLSCert != "" && f.TLSKey == "":
		return faultAt("fleet.tls_cert", "has no key: add fleet.tls_key")
	case f.TLSKey != "" && f.TLSCert == "":
		return faultAt("fleet.tls_key", "has no certificate: add fleet.tls_cert")
	case f.Silence < leastSilence:
		return faultAt("fleet.silence", "is %s: give at least %s", time.Duration(f.Silence), time.Duration(leastSilence))
	}
	return cmp.Or(
		queueFault("fleet.queue", f.Queue),
		queuesFault(f.Queues),
		between("fleet.attempts", f.Attempts, 1, maxFleetAttempts),
		positive("fleet.wait", f.Wait),
	)
}

// queuedWork lists what can have a task queue of its own.
func queuedWork() []string {
	return append([]string{sprints.ChecksWork, sprints.PanelWork}, names(sprints.Roles())...)
}

func queuesFault(queues map[string]string) *fault {
	known := queuedWork()
	for _, work := range slices.Sorted(maps.Keys(queues)) {
		key := child("fleet.queues", work)
		if !slices.Contains(known, work) {
			return faultAt(key, "names no role: %s", suggest(work, known))
		}
		if f := queueFault(key, queues[work]); f != nil {
			return f
		}
	}
	return nil
}

func queueFault(key, queue string) *fault {
	if !isPlainWord(queue) || len(queue) != utf8.RuneCountInString(queue) {
		return faultAt(key, `is %.60q: name a task queue with one word of ASCII letters, digits, "-" and "_"`, queue)
	}
	return nil
}
