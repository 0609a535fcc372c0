package fleet

import (
	"slices"
	"strings"
	"sync"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/internal/immutable"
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

// transcriptFeed is a call's transcript as it may leave the worker: redacted, with no local path, and bounded.
type transcriptFeed struct {
	secrets *secrets.Set
	paths   localpath.Map

	mu      sync.Mutex
	reader  *transcript.Reader
	entries []transcript.Entry
	// held is what may be the start of a private key.
	held   []transcript.Entry
	size   int
	latest transcript.Entry
}

func newTranscriptFeed(a *attempt) *transcriptFeed {
	return &transcriptFeed{secrets: a.secrets, paths: pool.Paths(a.pool.Repo, a.pool.Config), reader: agents.Transcript(a.callDir())}
}

// since returns the newest entries, back to the index given if a heartbeat has room for them.
func (f *transcriptFeed) since(index int) (from int, entries []transcript.Entry, latest transcript.Entry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.catchUp()
	from = len(f.entries)
	for room := maxBeat; from > index; from-- {
		room -= sizeOf(f.entries[from-1])
		if room < 0 {
			break
		}
	}
	return from, slices.Clip(f.entries[from:]), f.latest
}

// all is for a call that has ended.
func (f *transcriptFeed) all() []transcript.Entry {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.catchUp()
	f.add(append(f.held, f.reader.Rest()...))
	f.held = nil
	return slices.Clip(f.entries)
}

// catchUp stops at an error: what could be read stands, and the rest is read next time.
func (f *transcriptFeed) catchUp() {
	for news, err := range f.reader.Chunks() {
		news, f.held = cutAtOpenKey(append(f.held, news...))
		f.add(news)
		if err != nil {
			return
		}
	}
}

// cutAtOpenKey splits off the prose from a header on whose footer is still to
// come. An agent may print a key over many heartbeats, and only the whole is recognised.
func cutAtOpenKey(news []transcript.Entry) (before, open []transcript.Entry) {
	size := 0
	for i, entry := range slices.Backward(news) {
		begin, end := strings.LastIndex(entry.Text, "-----BEGIN"), strings.LastIndex(entry.Text, "-----END")
		if entry.Kind != transcript.Message || end > begin || size > maxKey {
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

func (f *transcriptFeed) add(news []transcript.Entry) {
	for _, entry := range f.redact(news) {
		entry.Text, _ = process.ExcerptOf(strings.NewReader(entry.Text), maxEntry) // It reads memory.
		if entry.Kind != transcript.ToolResult {
			f.latest = lastLine(entry)
		}
		if f.size > maxTranscript {
			continue
		}
		f.size += sizeOf(entry)
		if f.size > maxTranscript {
			entry = transcript.Entry{Kind: transcript.Error, Text: "The rest of this transcript is too long to leave its worker."}
		}
		f.entries = append(f.entries, entry)
	}
}

// redact reads lines of prose together, since no single one shows that it is part of a private key.
func (f *transcriptFeed) redact(news []transcript.Entry) (clean []transcript.Entry) {
	for len(news) > 0 {
		run := 1
		for run < len(news) && news[0].Kind == transcript.Message && news[run].Kind == transcript.Message {
			run++
		}
		lines := immutable.Map(news[:run], func(entry transcript.Entry) string { return entry.Text })
		text, tool := strings.Join(lines, "\n"), news[0].Tool
		if safe := (transcript.Entry{Kind: news[0].Kind, Tool: f.secrets.Redact(tool), Text: f.secrets.Redact(text)}); safe.Text != text || safe.Tool != tool {
			clean = append(clean, safe)
		} else {
			clean = append(clean, news[:run]...)
		}
		news = news[run:]
	}
	for i := range clean {
		clean[i].Text = f.paths.Shorten(clean[i].Text)
	}
	return clean
}

func lastLine(entry transcript.Entry) transcript.Entry {
	if entry.Kind == transcript.Message {
		entry.Text = entry.Text[strings.LastIndexByte(entry.Text, '\n')+1:]
	}
	return transcript.Entry{Kind: entry.Kind, Text: entry.Line(latestWidth)}
}
