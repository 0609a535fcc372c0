package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func TestFleetFaultsNameTheirLine(t *testing.T) {
	const start = "parallel: 2\nfleet:\n  address: temporal:7233\n"
	for text, want := range map[string]string{
		"\nfleet: {queue: big}":                  "line 2: fleet has no address",
		"fleet:\n  address: temporal":            "line 2: fleet.address is not HOST:PORT",
		"fleet:\n  address: https://temporal:80": "line 2: fleet.address is not HOST:PORT",
		"fleet:\n  address: me:pw@temporal:80":   "line 2: fleet.address is not HOST:PORT",
		start + "  queue: a@b":                   `line 4: fleet.queue is "a@b"`,
		start + "  queues:\n    implementor: a":  `line 5: fleet.queues.implementor is not a known role: did you mean "implementer"?`,
		start + "  queues:\n    checks:":         `line 5: fleet.queues.checks is ""`,
		start + "  attempts: 0":                  "line 4: fleet.attempts is 0",
		start + "  silence: 1s":                  "line 4: fleet.silence is 1s",
		start + "  tls_cert: me.pem":             "line 4: fleet.tls_cert has no key",
		start + "  api_key: hunter2":             `line 4: unknown key "api_key" under fleet`,
	} {
		if _, err := config.Parse([]byte(text)); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestFleetRoutesWork(t *testing.T) {
	c, _, err := config.Load(files("fleet: {address: '[::1]:7233'}", "fleet: {queues: {panel: cheap, style-verifier: tiny, checks: ci}}")...)
	if err != nil {
		t.Fatal(err)
	}
	f := c.Fleet
	got := fmt.Sprintln(f.QueueOf(roles.Critic), f.QueueOf(roles.SecurityVerifier), f.QueueOf(roles.StyleVerifier), f.ChecksQueue(), f.AllQueues())
	if want := "scrum cheap tiny ci [cheap ci scrum tiny]\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestProjectTurnsTheUsersFleetOff(t *testing.T) {
	c, _, err := config.Load(files("fleet: {address: temporal:7233, queue: big}", `fleet: {address: ""}`)...)
	if err != nil || c.Fleet.On() || c.Fleet.Queue != "" {
		t.Errorf("got %+v, %v", c.Fleet, err)
	}
}
