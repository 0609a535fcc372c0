// Package call holds what package agents shares with its adapters: the request
// for one call, an environment, and the states of a login.
package call

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/redact"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Request asks an agent to play a role once. It can be stored as JSON, for a
// later driver to collect the call, but Env may hold secrets and collecting
// does not need it.
type Request struct {
	Sprint sprints.ID `json:"sprint"`
	// Story is empty for a sprint-wide role.
	Story backlog.StoryID `json:"story,omitempty"`
	Role  roles.Role      `json:"role"`
	// Nudge means that only a missing verdict is asked for.
	Nudge  bool   `json:"nudge,omitempty"`
	Prompt string `json:"prompt"`

	// Dir is the worktree in which the agent starts.
	Dir string `json:"dir"`
	// Env is the complete base environment, SCRUM_PORT included.
	Env Env `json:"env,omitempty"`
	// CallDir is an absolute path outside Dir. It is this call's alone, and
	// receives the prompt, the transcript and the record of the exit.
	CallDir string `json:"folder"`
	// Sandbox, Secrets and Written are as in process.Spec.
	Sandbox []string    `json:"-"`
	Secrets *redact.Set `json:"-"`
	Written []string    `json:"-"`
	// Deny are the project's rules, from agents.DenyRules. Those about paths apply to
	// Dir, and where the CLI can tell them apart, to the user's Checkout too.
	Deny     []string `json:"-"`
	Checkout string   `json:"-"`

	// Conversation is an earlier reply's conversation, to resume. An agent that cannot
	// resume ignores it.
	Conversation string `json:"conversation,omitempty"`
	// FlatRate means that the login is a subscription, which the usage then records.
	FlatRate bool `json:"flat_rate,omitempty"`
	// LimitUSD is what the call may spend, for a CLI that takes such a limit.
	// Timeout bounds the call, and Idle its silence. Zero means no bound.
	LimitUSD float64       `json:"limit_usd,omitempty"`
	Timeout  time.Duration `json:"timeout,omitempty"`
	Idle     time.Duration `json:"idle,omitempty"`
	// CommandTimeout is how long one of the agent's shell commands may need. Zero
	// leaves the CLI's own limits.
	CommandTimeout time.Duration `json:"command_timeout,omitempty"`

	// OnUsage, if set, is called a few times a second with what the call has consumed so far.
	OnUsage func(calls.Usage) `json:"-"`
}

// Output is the one part of a call's directory that its agent may write to. The rest
// is our record of the call.
func Output(dir string) string { return filepath.Join(dir, "out") }

// ArtifactsVariable names the directory for the files that an agent leaves as evidence.
const ArtifactsVariable = "SCRUM_ARTIFACTS"

// Artifacts is that directory, for a call's.
func Artifacts(dir string) string { return filepath.Join(Output(dir), "artifacts") }

// Env is an environment. If a name has two entries, the later one wins.
type Env []string

// Lookup returns a variable's value, and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Without returns a copy that lacks the named variables.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// With returns a copy that ends with the entries.
func (e Env) With(entries ...string) Env { return slices.Concat(e, entries) }

// Login is what is known of a CLI's login without asking its vendor.
type Login string

// The states of a login.
const (
	// LoginFound means that there is one, although it may have expired.
	LoginFound   Login = "found"
	LoginMissing Login = "missing"
	// LoginUnknown means that only a call would tell.
	LoginUnknown Login = "unknown"
)

// Account is a login, and who is billed for the calls that use it.
type Account struct {
	Login Login
	// Billed is as in "your Claude subscription", or empty if that is not known.
	Billed string
	// FlatRate means that a call adds nothing to the bill.
	FlatRate bool
	// Unused names a subscription that is logged in too, and that Billed takes precedence over.
	Unused string
}

// State says what a CLI needs of its own directories when it is confined. All that
// is not listed as shared is read-only, or discarded when the call ends, so a file
// that a later version starts to load is safe from the start.
type State struct {
	// Dirs are the directories of which the CLI gets a private view.
	Dirs []string
	// Scratch are globs of the names in Dirs that start out missing. The CLI must write
	// to them, and nothing that it writes there has to persist.
	Scratch []string
	// Shared are the directories whose contents persist: the conversations.
	Shared []string
	// Markers are read-only files, with their text, that the CLI uses to find the shared directories.
	Markers map[string]string
	// Logins are the files that the CLI rewrites when it renews a token. They need not exist.
	Logins []string
	// LoginDir, if set, is one of Shared in which the logins appear too, so that
	// the locks beside them are the same for all calls.
	LoginDir string
	// RenamesLogins means that the CLI cannot rewrite a login in place. It is
	// given links to copies in LoginDir, which are kept equal to the user's.
	RenamesLogins bool
	// Locks are empty files that it locks together with the user's own conversations.
	Locks []string
	// Env points the CLI at the shared directories.
	Env Env
}
