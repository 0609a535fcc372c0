package agents

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/agents/internal/acp"
	"github.com/scrum-cli/scrum/agents/internal/command"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Transcript reads what the agent of a call said and did, while the call runs or
// afterwards. The directory is the call's, and need not exist yet.
func Transcript(dir string) *transcript.Reader {
	var narrate transcript.Narrator
	return transcript.NewReader(process.StdoutPath(dir), func(line []byte) []transcript.Entry {
		// The format is known by the time that there is a line.
		if narrate == nil {
			name, _ := os.ReadFile(formatPath(dir))
			narrate = format(name).narrator()
		}
		return narrate(line)
	})
}

// format names the format of an agent's stdout: a CLI's name, one of these, or
// nothing for plain text.
type format string

const (
	acpFormat format = "acp"
	// relayedFormat is that of a call made on another machine: one JSON entry per line.
	relayedFormat format = "relayed"
)

func formatOf(agent config.Agent) format {
	if len(agent.ACP) > 0 {
		return acpFormat
	}
	return format(agent.CLI)
}

func (f format) narrator() transcript.Narrator {
	switch c, isCLI := clis[config.CLI(f)]; {
	case isCLI:
		return c.New(config.Agent{}).Narrate
	case f == acpFormat:
		return acp.Agent{}.Narrate
	case f == relayedFormat:
		return narrateRelayed
	}
	return command.Agent{}.Narrate
}

func formatPath(dir string) string { return filepath.Join(dir, "format") }

// writeFormat records the format in the call's directory, since the agent that plays
// a role can change from call to call.
func writeFormat(dir string, f format) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(formatPath(dir), []byte(f), 0o600)
}

// Relay adds to the transcript of a call that runs elsewhere, for Transcript to read.
func Relay(dir string, entries []transcript.Entry) error {
	if _, err := os.Stat(formatPath(dir)); err != nil {
		if err := writeFormat(dir, relayedFormat); err != nil {
			return err
		}
	}
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, entry := range entries {
		_ = encoder.Encode(entry) // It holds only strings.
	}
	file, err := os.OpenFile(process.StdoutPath(dir), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = lines.WriteTo(file)
	return errors.Join(err, file.Close())
}

func narrateRelayed(line []byte) []transcript.Entry {
	var entry transcript.Entry
	if json.Unmarshal(line, &entry) != nil {
		return nil
	}
	return []transcript.Entry{entry}
}
