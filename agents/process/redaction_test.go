package process_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/redact"
)

const secret = "Vn5Tc8Mj2Qs7Wg4Ye9Ur"

func withSecret(spec process.Spec) process.Spec {
	spec.Secrets = &redact.Set{}
	spec.Secrets.Add(redact.Match{Name: "TOKEN", Value: secret})
	return spec
}

func TestNoSecretReachesTheRunDir(t *testing.T) {
	t.Parallel()
	spec := withSecret(shell(t, `cat >input; cat input >run/own; cat input >&2; printf 'is Vn5Tc8Mj'; sleep 1.2; printf '2Qs7Wg4Ye9Ur'`))
	spec.Stdin, spec.Written = "is "+secret, []string{filepath.Join(spec.RunDir, "own")}
	wantExit(t, run(t, spec), 0, process.Exited)
	if got := read(t, filepath.Join(spec.Dir, "input")); got != spec.Stdin {
		t.Errorf("the program was given %q", got)
	}
	for _, name := range []string{"stdin", "stdout", "stderr", "own"} {
		if got := read(t, filepath.Join(spec.RunDir, name)); got != "is [redacted TOKEN]" {
			t.Errorf("%s holds %q", name, got)
		}
	}
}

func TestAnOpenLineCanBeFollowedWhileSecretsAreRedacted(t *testing.T) {
	t.Parallel()
	spec := withSecret(shell(t, `printf question; until [ -e answer ]; do sleep 0.02; done`))
	wait := background(t.Context(), t, spec)
	eventually(t, "the question", func() bool {
		got, _ := os.ReadFile(process.StdoutPath(spec.RunDir))
		return string(got) == "question"
	})
	if err := os.WriteFile(spec.Dir+"/answer", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	wantExit(t, wait(), 0, process.Exited)
}

func TestALineThatIsHeldForRedactionCountsAsActivity(t *testing.T) {
	t.Parallel()
	spec := withSecret(shell(t, `while :; do printf '['; sleep 0.02; done`))
	spec.Idle, spec.Timeout = 2*time.Second, 3*time.Second
	wantExit(t, run(t, spec), -1, process.TimedOut)
}
