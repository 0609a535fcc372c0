package pool

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/sprints/messages"
)

const (
	// OutboxVariable names the file that an agent's messages go to.
	OutboxVariable = "SCRUM_OUTBOX"
	outboxFile     = "outbox.jsonl"
	// maxOutbox is in bytes, and has room for every message with each character escaped.
	maxOutbox = messages.MaxOutbox * messages.MaxBody * 8
)

func outboxPath(dir string) string { return filepath.Join(call.Output(dir), outboxFile) }

// relayEnv tells an agent where its outbox is, and the program that writes to it.
func relayEnv(dir string) []string {
	return []string{OutboxVariable + "=" + outboxPath(dir), "SCRUM_BIN=" + scrumProgram()}
}

// scrumProgram is the running executable, unless that is another module's
// program, which an agent's "send" would start all over again.
var scrumProgram = sync.OnceValue(func() string {
	build, built := debug.ReadBuildInfo()
	self, err := os.Executable()
	if err != nil || !built || !strings.HasPrefix(reflect.TypeFor[Runner]().PkgPath(), build.Main.Path+"/") {
		return "scrum"
	}
	return self
})

// Post adds a message to an outbox, in one write.
func Post(outbox string, draft messages.Draft) error {
	file, err := os.OpenFile(outbox, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(draft), file.Close())
}

// ReadOutbox returns the messages in an outbox, up to the first that cannot be read.
func ReadOutbox(outbox string) (drafts []messages.Draft, err error) {
	if info, err := os.Lstat(outbox); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	file, err := os.Open(outbox)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for lines := json.NewDecoder(io.LimitReader(file, maxOutbox)); lines.More() && len(drafts) < messages.MaxOutbox; {
		var draft messages.Draft
		if err := lines.Decode(&draft); err != nil {
			return drafts, err
		}
		drafts = append(drafts, draft)
	}
	return drafts, nil
}
