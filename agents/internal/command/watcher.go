package command

import (
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/internal/text"
)

const (
	// linger is the silence after a closing block that is taken for the end.
	linger = 10 * time.Second
	// tailSize is far more than any closing block.
	tailSize = 16 << 10
)

// watcher notices a program that has given its report and does not exit.
type watcher struct {
	signature string
	tail      []byte
	judged    bool
	finished  bool
}

func (w *watcher) Write(output []byte) (int, error) {
	w.tail = append(w.tail, output...)
	// One byte more than closes reads lets it tell that the first line is cut.
	if extra := len(w.tail) - (tailSize + 1); extra > 0 {
		w.tail = append(w.tail[:0], w.tail[extra:]...)
	}
	w.judged = false
	return len(output), nil
}

func (w *watcher) State() process.State {
	if !w.judged {
		w.finished, w.judged = closes(string(w.tail), w.signature), true
	}
	return process.State{Finished: w.finished, Linger: linger}
}

// closes reports whether the output ends with a valid closing block.
func closes(output, signature string) bool {
	if extra := len(output) - tailSize; extra > 0 {
		_, output, _ = strings.Cut(output[extra:], "\n")
	}
	return report.EndsWithClosing(text.Plain(output), signature)
}
