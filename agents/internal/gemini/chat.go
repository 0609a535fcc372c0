package gemini

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
)

// shortID is how much of a session's id is in its file's name.
const shortID = 8

// chatLine is a line of the CLI's own log of a conversation. A message is
// written again whenever it changes.
type chatLine struct {
	ID        string    `json:"id"`
	Timestamp time.Time `json:"timestamp"`
	Model     string    `json:"model"`
	Tokens    struct {
		Total  uint32 `json:"total"`
		Input  uint32 `json:"input"`
		Cached uint32 `json:"cached"`
	} `json:"tokens"`
}

// loggedTokens returns as much as the log tells of each model's tokens since a
// time. The stream has no count for a call that was ended.
func loggedTokens(home, session string, since time.Time) map[string]tokens {
	if home == "" || len(session) < shortID {
		return nil
	}
	replies := map[string]chatLine{}
	lines := events.Of(func(line chatLine) {
		if line.Tokens.Total > 0 && !line.Timestamp.Before(since) {
			replies[line.ID] = line
		}
	})
	paths, _ := fs.Glob(os.DirFS(home), "tmp/*/chats/session-*-"+session[:shortID]+".jsonl")
	for _, path := range paths {
		_ = lines.Replay(filepath.Join(home, path))
	}
	models := map[string]tokens{}
	for _, reply := range replies {
		sum := models[reply.Model]
		models[reply.Model] = tokens{sum.Total + reply.Tokens.Total, sum.Input + reply.Tokens.Input, sum.Cached + reply.Tokens.Cached}
	}
	return models
}
