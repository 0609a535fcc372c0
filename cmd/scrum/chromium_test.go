package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"
)

// chromiumPath is read before the tests get an environment of their own.
var chromiumPath = os.Getenv("SCRUM_TEST_CHROMIUM")

// tab is a page of a headless Chromium, driven by the DevTools protocol over its two pipes.
type tab struct {
	t        *testing.T
	commands *os.File
	answers  *os.File
	reader   *bufio.Reader
	session  string
	sent     int
}

func newTab(t *testing.T) *tab {
	t.Helper()
	if chromiumPath == "" {
		t.Skip("SCRUM_TEST_CHROMIUM is not set: run make test-browser")
	}
	home := t.TempDir()
	cmd := exec.Command(chromiumPath, "--headless", "--remote-debugging-pipe", "--user-data-dir="+home, "--window-size=1280,900", "--disable-gpu",
		"--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	theirCommands, commands, _ := os.Pipe()
	answers, theirAnswers, _ := os.Pipe()
	cmd.Env, cmd.ExtraFiles = []string{"HOME=" + home, "PATH=/usr/bin:/bin"}, []*os.File{theirCommands, theirAnswers}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	theirCommands.Close()
	theirAnswers.Close()
	t.Cleanup(func() {
		// Chromium ends with its pipe, and its helpers write to the profile until they do.
		commands.Close()
		defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		answers.Close()
		eventually(func() bool { return os.RemoveAll(home) == nil })
	})

	b := &tab{t: t, commands: commands, answers: answers, reader: bufio.NewReader(answers)}
	target := b.send("Target.createTarget", `{"url": "about:blank"}`).TargetID
	b.session = b.send("Target.attachToTarget", fmt.Sprintf(`{"targetId": %q, "flatten": true}`, target)).SessionID
	return b
}

type devToolsResult struct {
	TargetID, SessionID string
	Result              struct{ Value, Description string }
}

func (b *tab) send(method, params string) devToolsResult {
	b.t.Helper()
	b.sent++
	command, _ := json.Marshal(struct {
		ID      int             `json:"id"`
		Session string          `json:"sessionId,omitempty"`
		Method  string          `json:"method"`
		Params  json.RawMessage `json:"params"`
	}{b.sent, b.session, method, json.RawMessage(params)})
	_, err := b.commands.Write(append(command, 0))
	_ = b.answers.SetReadDeadline(time.Now().Add(patience))
	for err == nil {
		var message []byte
		var answer struct {
			ID     int
			Result devToolsResult
		}
		if message, err = b.reader.ReadBytes(0); err == nil && json.Unmarshal(message[:len(message)-1], &answer) == nil && answer.ID == b.sent {
			return answer.Result
		}
	}
	b.t.Fatalf("%s: %v", method, err)
	return devToolsResult{}
}

func (b *tab) open(url string) {
	b.t.Helper()
	b.send("Page.navigate", fmt.Sprintf(`{"url": %q}`, url))
	b.holds(`location.href + " " + document.readyState`, url+" complete")
}

// holds waits until a JavaScript expression, in which $ and $$ select, reads as wanted.
func (b *tab) holds(expression, want string) {
	b.t.Helper()
	script, _ := json.Marshal(`(($, $$) => String(` + expression + `))(s => document.querySelector(s), s => [...document.querySelectorAll(s)])`)
	var got devToolsResult
	if !eventually(func() bool {
		got = b.send("Runtime.evaluate", `{"expression": `+string(script)+`}`)
		return got.Result.Value == want
	}) {
		b.t.Fatalf("%s is %q, want %q", expression, got.Result.Value+got.Result.Description, want)
	}
}
