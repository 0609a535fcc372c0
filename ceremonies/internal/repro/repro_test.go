package repro_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/repro"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// run runs a command's check as a runner does, beside a faulty product.
func run(t *testing.T, command string) pipeline.CheckResult {
	t.Helper()
	dir := t.TempDir()
	files := map[string]string{
		"app.sh":    `sh -c "echo $1"`,
		"loader.sh": "cat settings.ini",
		"app.py":    "def f(:\n",
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	check := repro.Check(command).Checks[0]
	cmd := exec.CommandContext(t.Context(), "sh", "-c", check.Command)
	cmd.Dir = dir
	output, _ := cmd.CombinedOutput()
	return pipeline.CheckResult{Check: check, Exit: cmd.ProcessState.ExitCode(), Output: string(output)}
}

func TestOutcome(t *testing.T) {
	for want, commands := range map[verdicts.ReproOutcome][]string{
		verdicts.ReproPassed: {"true", "false\ntrue", `test "$(echo 'it'"'"'s')" = "it's"`},
		verdicts.ReproConfirmed: {
			"grep -q zebra app.sh", "test -f README.md", "exit 2", `sh app.sh "it's"`, "sh loader.sh", "echo 'no such file or directory'; false",
			"python3 -c 'import app'", "python3 -c 'assert 1 == 2'", `node -e 'JSON.parse("{")'`,
		},
		verdicts.ReproCannotRun: {
			"no-such-program", "no-such-program | grep -q x", "./app.sh", "if then", "echo 'open", "cd scratch && true", "grep -q x <scratch.txt",
			"sh scratch.sh", "sh /no/where/scratch.sh", "grep -q x scratch.txt", "cat scratch | grep -q x", "Open the page and look",
			"python3 scratch.py", "python3 -m scratch", "python3 -c 'if:'", `python3 -c 'open("scratch.txt")'`, "node scratch.js", "node -e 'if ('",
		},
	} {
		for _, command := range commands {
			t.Run(command, func(t *testing.T) {
				if tool, _, _ := strings.Cut(command, " "); tool == "python3" || tool == "node" {
					if _, err := exec.LookPath(tool); err != nil {
						t.Skip(err)
					}
				}
				result := run(t, command)
				if got := repro.Outcome(command, result); got != want {
					t.Errorf("got %s, want %s, after exit %d:\n%s", got, want, result.Exit, result.Output)
				}
			})
		}
	}
}

func TestOnlyTheCommandsOwnFailureConfirms(t *testing.T) {
	timedOut := pipeline.CheckResult{Check: repro.Check("sleep 9").Checks[0], Exit: 124, TimedOut: true}
	if got := repro.Outcome("sleep 9", timedOut); got != verdicts.ReproTimedOut {
		t.Errorf("a timeout is %s", got)
	}
	setup := pipeline.CheckResult{Check: config.Check{Name: config.SetupCheck}, Exit: 1}
	if got := repro.Outcome("false", setup); got != verdicts.ReproCannotRun {
		t.Errorf("a failed setup is %s", got)
	}
}
