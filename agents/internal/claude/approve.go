package claude

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/internal/realpath"
	"github.com/scrum-cli/scrum/internal/shell"
)

// approver answers the CLI's permission prompts, as its hook. The CLI asks before it
// writes a tool's configuration, such as .npmrc, or outside the worktree, and
// wherever the user has an "ask" rule. It never asks about what a rule denies.
//
// Only what stays within the job is approved: writing its own files, and
// committing in its own repository. So a rule that asks before a push or a
// deployment still holds, and so do the CLI's other safety checks.
type approver struct {
	Worktree string
	// Writable says for some directories whether files below them may be written. The innermost decides.
	Writable map[string]bool
}

func newApprover(req call.Request) approver {
	a := approver{Worktree: realpath.Of(req.Dir), Writable: map[string]bool{}}
	set := func(writable bool, dirs ...string) {
		for _, dir := range dirs {
			if filepath.IsAbs(dir) {
				a.Writable[realpath.Of(dir)] = writable
			}
		}
	}
	set(true, "/tmp", "/var/tmp", req.Env.Get("TMPDIR"))
	// Any of these may lie in a temporary directory.
	set(false, req.Env.Get("HOME"), req.Checkout, filepath.Dir(req.Dir), req.CallDir)
	set(true, req.Dir, call.Artifacts(req.CallDir))
	return a
}

// approverVariable holds an approver as JSON, and makes this program run as that hook.
const approverVariable = "SCRUM_CLAUDE_APPROVER"

// command is the hook's command line.
func (a approver) command() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(a)
	return approverVariable + "=" + shell.Quote(string(encoded)) + " " + shell.Quote(self), err
}

// Running the hook from init needs nothing from main, which may be another module's.
func init() {
	encoded, isHook := os.LookupEnv(approverVariable)
	if !isHook {
		return
	}
	status := 0
	if err := answer(encoded, os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	// os.Exit would run the hooks of a race or coverage build, which take a second.
	syscall.Exit(status)
}

const approval = `{"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}`

// answer writes nothing for a call that it does not approve, which the CLI then refuses.
func answer(encoded string, in io.Reader, out io.Writer) error {
	var a approver
	if err := json.Unmarshal([]byte(encoded), &a); err != nil {
		return fmt.Errorf("invalid %s: %w", approverVariable, err)
	}
	var request struct {
		toolUse
		Dir string `json:"cwd"`
	}
	if err := json.NewDecoder(in).Decode(&request); err != nil {
		return fmt.Errorf("read the permission request: %w", err)
	}
	if !a.approves(request.toolUse, request.Dir) {
		return nil
	}
	_, err := io.WriteString(out, approval)
	return err
}

// toolUse is a call of a tool that needs permission.
type toolUse struct {
	Tool  string       `json:"tool_name"`
	Input events.Input `json:"tool_input"`
}

// approves is given the directory that the shell is in.
func (a approver) approves(use toolUse, dir string) bool {
	switch use.Tool {
	case "Write", "Edit":
		return a.mayWrite(dir, use.Input.FilePath)
	case "Bash":
		return a.mayRun(dir, use.Input.Command)
	}
	return false
}

func (a approver) mayWrite(dir, path string) bool {
	// Where ".." leads depends on the links before it.
	if path == "" || strings.HasPrefix(path, "~") || slices.Contains(strings.Split(path, "/"), "..") {
		return false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	for path = realpath.Of(path); filepath.IsAbs(path) && path != "/"; path = filepath.Dir(path) {
		if writable, decides := a.Writable[path]; decides {
			return writable
		}
		// A link that is left leads to a missing file, which could be anywhere.
		if _, err := os.Readlink(path); err == nil || strings.EqualFold(filepath.Base(path), ".git") {
			return false
		}
	}
	return false
}
