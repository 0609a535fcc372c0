package gemini

import (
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

// chat holds the model's replies from that log. The stream has no count of tokens
// for a call that runs or was ended.
type chat struct {
	tail events.Tail
	// replies are by id.
	replies map[string]chatLine
}

func newChat(home string) *chat {
	c := &chat{replies: map[string]chatLine{}}
	c.tail = events.Tail{Dir: home, Open: func(string) events.Handler { return c.apply }}
	return c
}

func (c *chat) apply(text []byte) bool {
	if line, _ := events.Decode[chatLine](text); line.Tokens.Total > 0 {
		c.replies[line.ID] = line
	}
	return true
}

// tokensSince reads new lines of the logs of a session and its subagents, and
// returns each model's tokens since a time.
func (c *chat) tokensSince(session string, since time.Time) map[string]tokens {
	if len(session) < shortID {
		return nil
	}
	c.tail.Read("tmp/*/chats/session-*-"+session[:shortID]+".jsonl", "tmp/*/chats/"+session+"/*.jsonl")
	models := map[string]tokens{}
	for _, reply := range c.replies {
		if sum := models[reply.Model]; !reply.Timestamp.Before(since) {
			models[reply.Model] = tokens{sum.Total + reply.Tokens.Total, sum.Input + reply.Tokens.Input, sum.Cached + reply.Tokens.Cached}
		}
	}
	return models
}
