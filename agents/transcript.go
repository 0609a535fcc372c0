package agents

import (
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
)

// Transcript reads what the agent of a call said and did, while the call runs
// or afterwards. The folder is the call's, and need not exist yet.
func Transcript(folder string) *transcript.Reader {
	var narrate transcript.Narrator
	return transcript.NewReader(process.StdoutPath(folder), func(line []byte) []transcript.Entry {
		// The format is known by the time that there is a line.
		if narrate == nil {
			name, _ := os.ReadFile(formatPath(folder))
			narrate = narratorOf(format(name))
		}
		return narrate(line)
	})
}

// Activity returns what the agent of a call said or did last. It is cheap
// enough to poll, however long the transcript.
func Activity(folder string) (transcript.Entry, bool) {
	return Transcript(folder).Latest()
}

func formatPath(folder string) string { return filepath.Join(folder, "format") }

// noteFormat lets a reader make do with the folder, since the agent that plays
// a role can change from call to call.
func noteFormat(folder string, f format) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return os.WriteFile(formatPath(folder), []byte(f), 0o600)
}
