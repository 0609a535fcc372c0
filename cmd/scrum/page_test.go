package main

import (
	"bufio"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

// markup is what an agent might write about a web project.
const markup = `<img src=x onerror=document.title=1></pre><script>document.title=2</script>`

// start runs scrum until the test ends, and returns its stdout.
func (s *stage) start(t *testing.T, args ...string) (*exec.Cmd, *bufio.Reader) {
	t.Helper()
	cmd := s.command("scrum", args...)
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	return cmd, bufio.NewReader(stdout)
}

func TestBrowserFollowsASprint(t *testing.T) {
	t.Parallel()
	b, s := newTab(t), newStage(t)
	gittest.Write(t, s.dir, gittest.Files{
		"backlog.md":               strings.Replace(backlogOf("US-1", "US-2:US-1", "US-3"), "Print US-1", "Print "+markup, 1),
		"agent/implementer:US-1":   `echo '` + markup + `'; await "$WORK/go"`,
		"agent/implementer:US-3@1": `say '` + markup + `' RESULT_implementer-US-3=BLOCKED`,
		"agent/verifier:US-1":      `cost=2; say '- AC-1.1: PASS — ` + markup + `' RESULT_verifier=PASS`,
	})
	s.scrum(t, 0, "run", "--plan-only", "--backlog", "../backlog.md", "Print three things")
	server, stdout := s.start(t, "watch", "--web")
	url, _ := stdout.ReadString('\n')
	b.open(strings.TrimSpace(url))
	b.holds(`$("#standing").innerText`, "prepared")
	b.holds(`($$("#stories summary")[1].click(), window.loadedOnce = true)`, "true")

	s.start(t, "resume")
	b.holds(`$("#now code").innerText`, markup)
	b.holds(`$(".wait pre").innerText`, markup)
	b.holds(`$(".wait code").innerText`, "scrum answer --story US-3 --retry")
	b.holds(`document.title`, "sprint-1 · needs you · Print three things")

	s.scrum(t, 0, "answer", "--retry")
	gittest.Write(t, s.dir, gittest.Files{"go": ""})
	b.holds(`$("#standing").innerText`, "closed")
	b.holds(`[window.loadedOnce, $$("#stories > details").map(d => d.open)]`, "true,true,false,true")
	wantClosedPage(b)

	_ = server.Process.Signal(syscall.SIGINT)
	if err := server.Wait(); err != nil {
		t.Errorf("the server ended with %v", err)
	}
	b.holds(`$("#trouble").innerText`, "This page is no longer live: scrum watch has ended.")

	s.scrum(t, 0, "report", "--html", "../report.html")
	b.open("file://" + s.path("report.html"))
	wantClosedPage(b)
	b.holds(`[$$("script, [src]").length, performance.getEntriesByType("resource").length]`, "0,0")
	b.send("Emulation.setDeviceMetricsOverride", `{"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": false}`)
	b.holds(`innerWidth == 390 && document.documentElement.scrollWidth <= 390`, "true")
}

func wantClosedPage(b *tab) {
	b.t.Helper()
	b.holds(`document.title`, "sprint-1 · closed · Print three things")
	b.holds(`$$("main img, main script").length`, "0")
	b.holds(`$("#landed").innerText`, "3 of 3")
	b.holds(`$$("#timeline .lane a b").map(e => e.innerText).sort()`, "US-1,US-2,US-3")
	b.holds(`$$("#timeline .track .back").length`, "1")
	// US-2 is built last, after the panel on US-1.
	b.holds(`$("#timeline .lane:last-child .implement").getBoundingClientRect().left > $("#timeline [href='#story-55532d31'] + * .panel").getBoundingClientRect().left`, "true")
	b.holds(`[$$("#graph .edge").length, $$("svg .node b").map(e => e.innerText), $(".apart b").innerText]`, "1,US-1,US-2,US-3")
	b.holds(`$$("svg .node")[1].getBoundingClientRect().left > $("svg .node").getBoundingClientRect().right`, "true")
	b.holds(`$$(".story td").slice(2, 4).map(e => e.innerText)`, "PASS "+markup+",DELIVERED ran it")
	b.holds(`[...$("#costs tr").cells].slice(0, 3).map(e => e.innerText)`, "verifier,,$2.00")
	b.holds(`$("#findings").innerText.includes("Keep stories small")`, "true")
}
