// The behaviour tests are the scripts in testdata/script/*/. They run scrum as a
// real process on real git, and only the agent is scripted. To run one:
//
//	go test ./cmd/scrum -run TestScript/sprint/full -v
//
// Each script has a folder, $WORK, and an environment of its own:
//
//	repo/       the project; a file that the script brings replaces the default one
//	backlog.md  what the product owner writes, also good for --backlog; US-1 by default
//	agent/      the script's overrides of single calls, as testdata/agent.sh describes
//	calls/      $CALLS: each call's prompt, such as verifier:US-1@1, and $LOG
//	home/       $HOME, with a git identity
//	bin/        first on a PATH that holds no coding agent
//
// Besides testscript's own commands there are:
//
//	project ['KEY: VALUE'...]    commit a tiny shell project in repo/, and go there; the
//	                             lines replace keys of its configuration, and 'KEY:' removes one
//	configure 'KEY: VALUE'       replace or add that key in the project's configuration, uncommitted
//	stories ID[:DEP,DEP]...      write backlog.md
//	exits CODE PROGRAM [ARG...]  exec, and expect exactly this exit code
//	refused CODE REGEXP [ARG...] scrum must exit so, with one such line, and leave no file behind
//	await FILE...                wait until the files exist; no script sleeps
//	status [SPRINT] PATH=VALUE...  assert on `scrum status --json`, as in US-1.state=completed,
//	                             stops.0.cause=paused or stops=[]; it replaces stdout
//	sandboxed [TOOL...]          put bubblewrap and the tools on the PATH, or skip
//	needs TOOL...                put the tools on the PATH, or skip
//	doc FILE                     put a document of sprint-1 on stdout
//
// The condition [long] holds in `make test-long`. A slow script starts with "[!long] skip".
//
// A Go test gets the same project and agent from newStage.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/scrum-cli/scrum/internal/gittest"
)

type scriptCommand = func(ts *testscript.TestScript, negated bool, args []string)

var commands = map[string]scriptCommand{
	"sandboxed": plain(0, cmdSandboxed),
	"project":   plain(0, cmdProject),
	"configure": plain(1, cmdConfigure),
	"stories":   plain(1, cmdStories),
	"exits":     plain(2, cmdExits),
	"refused":   plain(2, cmdRefused),
	"await":     plain(1, cmdAwait),
	"status":    plain(1, cmdStatus),
	"doc":       plain(1, cmdDoc),
}

func TestScript(t *testing.T) {
	t.Parallel()
	folders, err := filepath.Glob("testdata/script/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			params := testscript.Params{Dir: folder, Cmds: commands, Condition: condition, Setup: setUp, RequireUniqueNames: true}
			if filepath.Base(folder) == "sandbox" {
				params.WorkdirRoot = folderOnDisk(t)
			}
			testscript.Run(t, params)
		})
	}
}

func condition(name string) (bool, error) {
	if name != "long" {
		return false, errors.New("there is no such condition")
	}
	return gittest.IsLong(), nil
}

type stageKey struct{}

func setUp(env *testscript.Env) error {
	s, err := setStage(env.WorkDir)
	if err != nil {
		return err
	}
	s.tb = env.T().(testing.TB)
	env.Vars, env.Values[stageKey{}] = append(env.Vars, s.env...), s
	return nil
}

func stageOf(ts *testscript.TestScript) *stage {
	return ts.Value(stageKey{}).(*stage)
}

// plain makes a command that cannot be negated and needs at least so many arguments.
func plain(least int, run func(ts *testscript.TestScript, args []string)) scriptCommand {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("this command takes no ! and at least %d arguments", least)
		}
		run(ts, args)
	}
}

func cmdProject(ts *testscript.TestScript, config []string) {
	ts.Check(stageOf(ts).project(config...))
	ts.Check(ts.Chdir(stageOf(ts).path("repo")))
}

func cmdConfigure(ts *testscript.TestScript, args []string) {
	const file = ".scrum/config.yaml"
	key, _, _ := strings.Cut(args[0], ":")
	lines := slices.DeleteFunc(strings.SplitAfter(ts.ReadFile(file), "\n"), func(line string) bool { return strings.HasPrefix(line, key+":") })
	ts.Check(os.WriteFile(ts.MkAbs(file), []byte(strings.Join(lines, "")+args[0]+"\n"), 0o644))
}

func cmdStories(ts *testscript.TestScript, stories []string) {
	ts.Check(os.WriteFile(stageOf(ts).path("backlog.md"), []byte(backlogOf(stories...)), 0o644))
}

func cmdExits(ts *testscript.TestScript, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func cmdAwait(ts *testscript.TestScript, files []string) {
	for _, file := range files {
		if !eventually(func() bool { _, err := os.Stat(ts.MkAbs(file)); return err == nil }) {
			ts.Fatalf("%s never appeared", file)
		}
	}
}

func cmdDoc(ts *testscript.TestScript, args []string) {
	// The close commit has the final documents, and the manifest.
	for _, ref := range []string{"close", "record"} {
		if ts.Exec("git", "show", "refs/scrum/sprint-1/"+ref+":sprints/sprint-1/"+args[0]) == nil {
			return
		}
	}
	ts.Check(ts.Exec("git", "show", "refs/scrum/sprint-1/tip:sprints/sprint-1/"+args[0]))
}

func cmdStatus(ts *testscript.TestScript, args []string) {
	command := []string{"status", "--json"}
	if !strings.Contains(args[0], "=") {
		command, args = append(command, args[0]), args[1:]
	}
	ts.Check(ts.Exec("scrum", command...))
	var status map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &status))
	for _, story := range status["stories"].([]any) {
		status[story.(map[string]any)["id"].(string)] = story
	}
	for _, arg := range args {
		path, want, _ := strings.Cut(arg, "=")
		if got := fmt.Sprint(lookUp(status, strings.Split(path, "."))); got != want {
			ts.Fatalf("%s is %q, want %q", path, got, want)
		}
	}
}

// lookUp follows keys and indexes into JSON, and returns nil where there is nothing.
func lookUp(value any, path []string) any {
	for _, step := range path {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		} else {
			value = object[step]
		}
	}
	return value
}
