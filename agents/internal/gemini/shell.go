package gemini

import (
	"fmt"
	"time"

	"github.com/scrum-cli/scrum/agents/call"
)

// shellEnv drops the variables by which the CLI recognizes GitHub Actions. There it
// would hide all but a few variables from its shell, the job's ports and virtual
// environment among them. Redaction that the user's settings ask for still applies.
func shellEnv(req call.Request) call.Env {
	if req.Env.Get("SURFACE") == "Github" {
		return req.Env.Without("GITHUB_SHA", "SURFACE")
	}
	return req.Env.Without("GITHUB_SHA")
}

// usualSilence is how long the CLI lets a command run without output.
const usualSilence = 5 * time.Minute

// shellAdvice tells the model how to run a command that may be silent for longer than
// the CLI allows. No flag or variable raises that limit.
func shellAdvice(req call.Request) string {
	silence := usualSilence
	if seconds := userSettings(req.Env).Tools.Shell.InactivityTimeout; seconds != nil {
		silence = time.Duration(*seconds) * time.Second
	}
	if silence <= 0 || silence >= req.CommandTimeout || req.Conversation != "" {
		return ""
	}
	return fmt.Sprintf("Your shell ends a command that prints nothing for %.0f seconds. Run one that may, such as a slow test suite, as "+
		"`(while sleep %g; do echo waiting; done) & COMMAND; echo \"exit $?\"; kill %%1`.\n\n", silence.Seconds(), silence.Seconds()/5)
}
