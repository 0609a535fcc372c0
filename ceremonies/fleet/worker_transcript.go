package fleet

import (
	"slices"
	"strings"
	"sync"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
)

// What travels of a transcript, in bytes: of one entry, of all, and in one heartbeat.
const (
	maxEntry      = 32 << 10
	maxTranscript = 16 << 20
	maxBeat       = 64 << 10
	// maxKey is more than any private key has.
	maxKey = 16 << 10
	// entryCost is about what JSON adds to an entry.
	entryCost = 48
	// latestWidth is in runes, and is more than a board shows.
	latestWidth = 240
)

// narration is a call's transcript as it may leave the worker: redacted and bounded.
type narration struct {
	secrets *secrets.Set

	mu      sync.Mutex
	reader  *transcript.Reader
	entries []transcript.Entry
	// held is what may be the start of a private key.
	held   []transcript.Entry
	size   int
	latest transcript.Entry
}

func newNarration(a *attempt) *narration {
	return &narration{secrets: a.secrets, reader: agents.Transcript(a.callFolder())}
}

// since returns the newest entries, back to the index given if a heartbeat has room for them.
func (n *narration) since(index int) (from int, entries []transcript.Entry, latest transcript.Entry) {
	n.mu.Lock()
	defer n.mu.Unlock()
	news, _ := n.reader.Read() // What could be read stands, and the rest is read next time.
	news, n.held = cutAtOpenKey(append(n.held, news...))
	n.add(news)
	from = len(n.entries)
	for room := maxBeat; from > index; from-- {
		if room -= sizeOf(n.entries[from-1]); room < 0 {
			break
		}
	}
	return from, slices.Clip(n.entries[from:]), n.latest
}

// all is for a call that has ended.
func (n *narration) all() []transcript.Entry {
	n.mu.Lock()
	defer n.mu.Unlock()
	news, _ := n.reader.Read()
	n.add(slices.Concat(n.held, news, n.reader.Rest()))
	n.held = nil
	return slices.Clip(n.entries)
}

// cutAtOpenKey splits off the prose from a header on whose footer is still to
// come. An agent tells a key over many heartbeats, and only the whole is recognised.
func cutAtOpenKey(news []transcript.Entry) (before, open []transcript.Entry) {
	size := 0
	for i, entry := range slices.Backward(news) {
		begin, end := strings.LastIndex(entry.Text, "-----BEGIN"), strings.LastIndex(entry.Text, "-----END")
		if entry.Kind != transcript.Said || end > begin || size > maxKey {
			break
		}
		if begin > end {
			return news[:i], news[i:]
		}
		size += len(entry.Text)
	}
	return news, nil
}

func sizeOf(entry transcript.Entry) int { return len(entry.Tool) + len(entry.Text) + entryCost }

func (n *narration) add(news []transcript.Entry) {
	for _, entry := range n.redact(news) {
		entry.Text, _ = process.ExcerptOf(strings.NewReader(entry.Text), maxEntry) // It reads memory.
		if entry.Kind != transcript.Saw {
			n.latest = brief(entry)
		}
		if n.size > maxTranscript {
			continue
		}
		if n.size += sizeOf(entry); n.size > maxTranscript {
			entry = transcript.Entry{Kind: transcript.Trouble, Text: "The rest of this transcript is too long to leave its worker."}
		}
		n.entries = append(n.entries, entry)
	}
}

// redact reads lines of prose together, since no single one shows that it is part of a private key.
func (n *narration) redact(news []transcript.Entry) (clean []transcript.Entry) {
	for len(news) > 0 {
		run := 1
		for run < len(news) && news[0].Kind == transcript.Said && news[run].Kind == transcript.Said {
			run++
		}
		var lines []string
		for _, entry := range news[:run] {
			lines = append(lines, entry.Text)
		}
		text, tool := strings.Join(lines, "\n"), news[0].Tool
		if safe := (transcript.Entry{Kind: news[0].Kind, Tool: n.secrets.Redact(tool), Text: n.secrets.Redact(text)}); safe.Text != text || safe.Tool != tool {
			clean = append(clean, safe)
		} else {
			clean = append(clean, news[:run]...)
		}
		news = news[run:]
	}
	return clean
}

func brief(entry transcript.Entry) transcript.Entry {
	if entry.Kind == transcript.Said {
		entry.Text = entry.Text[strings.LastIndexByte(entry.Text, '\n')+1:]
	}
	return transcript.Entry{Kind: entry.Kind, Text: entry.Line(latestWidth)}
}
