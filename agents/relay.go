package agents

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
)

// Relay adds to the transcript of a call that runs elsewhere, for Transcript to read.
func Relay(folder string, entries []transcript.Entry) error {
	if _, err := os.Stat(formatPath(folder)); err != nil {
		if err := noteFormat(folder, relayedFormat); err != nil {
			return err
		}
	}
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, entry := range entries {
		_ = encoder.Encode(entry) // It holds only strings.
	}
	file, err := os.OpenFile(process.StdoutPath(folder), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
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
