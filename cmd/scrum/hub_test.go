package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/fakehub"
	"github.com/scrum-cli/scrum/internal/fakehub/hubtest"
)

// The script command `hub` plays GitHub, and everyone on it. In a text, \n is a
// new line. "maintainer" is an admin, "reviewer" may write, and scrum is "developer".
//
//	hub start ['KEY: VALUE'...]       `project`, with the fake as its origin, at $HUB
//	hub set JSON                      change fakehub.Settings, as in {"Ruleset": {"Approvals": 1}}
//	hub on NUMBER                     choose the pull request that the rest is about; 1 at first
//	hub ci RESULT                     from now on the check "test" of each new head ends so; or none
//	hub check RESULT NAME [LOG]       report a check on the head
//	hub comment WHO TEXT
//	hub inline WHO PATH LINE TEXT
//	hub reply WHO TEXT                answer in the thread that was begun last
//	hub resolve WHO                   resolve that thread
//	hub review WHO STATE TEXT         APPROVED, CHANGES_REQUESTED or COMMENTED
//	hub push WHO BRANCH PATH=TEXT...  commit the files there; the branch "head" is the pull request's
//	hub merge WHO METHOD
//	hub close|reopen WHO
//	hub issue WHO TITLE BODY
//	hub queue pass|fail               run the merge queue
//	hub fault TROUBLE [REQUEST]       lay a fakehub.Fault, which has to strike
//	hub before REQUEST MOVE...        make that move once, just before the request is served
//	hub show                          put the pull request and its posts on stdout, and set $HEAD and $NUMBER
//	hub requests                      put on stdout what was served since this was last asked
//	hub await REQUEST [TIMES]         wait until a line of that has the text so often
func init() {
	commands["hub"] = plain(1, func(ts *testscript.TestScript, args []string) {
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], `\n`, "\n")
		}
		if args[0] == "start" {
			startHub(ts, args[1:])
		} else if move, ok := hubMoves[args[0]]; ok {
			move(stageOf(ts).hub, args[1:])
		} else {
			ts.Fatalf("hub has no move %s", args[0])
		}
	})
	hubMoves["before"] = func(h *hubPlay, args []string) {
		move := sync.OnceFunc(func() { hubMoves[args[1]](h, args[2:]) })
		h.Configure(func(s *fakehub.Settings) {
			s.Before = func(line string) {
				if line == args[0] {
					move()
				}
			}
		})
	}
}

// hubPlay is a script's fake GitHub.
type hubPlay struct {
	*fakehub.Hub
	ts *testscript.TestScript
	// number is the chosen pull request, and told how many requests the script has seen.
	number, told int
	// thread is the comment that began the newest thread.
	thread int64
}

var hubMoves = map[string]func(h *hubPlay, args []string){
	"set": func(h *hubPlay, args []string) {
		h.Configure(func(s *fakehub.Settings) { h.ts.Check(json.Unmarshal([]byte(args[0]), s)) })
	},
	"on": func(h *hubPlay, args []string) { h.number = h.integer(args[0]) },
	"ci": func(h *hubPlay, args []string) {
		checks := []fakehub.Check{{Name: "test", Result: fakehub.Result(args[0])}}
		if args[0] == "none" {
			checks = nil
		}
		h.Configure(func(s *fakehub.Settings) { s.CI = func(fakehub.Pull) []fakehub.Check { return checks } })
	},
	"check": func(h *hubPlay, args []string) {
		h.Report(h.Pull(h.number).Commit, fakehub.Check{Result: fakehub.Result(args[0]), Name: args[1], Log: strings.Join(args[2:], "\n")})
	},
	"comment": func(h *hubPlay, args []string) { h.As(args[0]).Comment(h.number, args[1]) },
	"inline": func(h *hubPlay, args []string) {
		h.thread = h.As(args[0]).Inline(h.number, args[1], h.integer(args[2]), args[3])
	},
	"resolve": func(h *hubPlay, args []string) { h.As(args[0]).Resolve(h.number, h.thread) },
	"reply":   func(h *hubPlay, args []string) { h.As(args[0]).Reply(h.number, h.thread, args[1]) },
	"review":  func(h *hubPlay, args []string) { h.As(args[0]).Review(h.number, github.ReviewState(args[1]), args[2]) },
	"push":    (*hubPlay).push,
	"merge":   func(h *hubPlay, args []string) { h.As(args[0]).Merge(h.number, github.MergeMethod(args[1])) },
	"close":   func(h *hubPlay, args []string) { h.As(args[0]).Close(h.number) },
	"reopen":  func(h *hubPlay, args []string) { h.As(args[0]).Reopen(h.number) },
	"issue":   func(h *hubPlay, args []string) { h.As(args[0]).OpenIssue(args[1], args[2]) },
	"queue":   func(h *hubPlay, args []string) { h.RunQueue(args[0] == "pass") },
	"fault": func(h *hubPlay, args []string) {
		h.Inject(fakehub.Fault{Kind: fakehub.FaultKind(args[0]), On: strings.Join(args[1:], " ")})
	},
	"show": (*hubPlay).show,
	"requests": func(h *hubPlay, _ []string) {
		served := h.served()
		h.told += len(served)
		fmt.Fprint(h.ts.Stdout(), strings.Join(served, ""))
	},
	"await": func(h *hubPlay, args []string) {
		times := h.integer(append(args, "1")[1])
		if !eventually(func() bool { return strings.Count(strings.Join(h.served(), ""), args[0]) >= times }) {
			h.ts.Fatalf("%s was not served %d times", args[0], times)
		}
	},
}

// hastyPulls keeps a test from waiting for GitHub.
const hastyPulls = "pr: {poll: 50ms, grace: 1ms}"

func startHub(ts *testscript.TestScript, config []string) {
	cmdProject(ts, slices.Insert(config, 0, hastyPulls))
	s := stageOf(ts)
	s.hub = &hubPlay{Hub: s.addHub(s.tb), ts: ts, number: 1}
	for _, variable := range append(s.hub.Environ(), "HUB="+s.hub.Dir()) {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

// addHub makes a fake GitHub the project's origin, with main pushed.
func (s *stage) addHub(tb testing.TB) *fakehub.Hub {
	tb.Helper()
	hub := hubtest.Start(tb)
	s.env = append(s.env, hub.Environ()...)
	if out, err := s.command("sh", "-c", `git remote add origin "$0" && git push -q "$1" main`, hub.URL(), hub.Dir()).CombinedOutput(); err != nil {
		tb.Fatalf("push the project: %v\n%s", err, out)
	}
	return hub
}

func (h *hubPlay) integer(text string) int {
	n, err := strconv.Atoi(text)
	h.ts.Check(err)
	return n
}

func (h *hubPlay) push(args []string) {
	branch, files := args[1], map[string]string{}
	if branch == "head" {
		branch = h.Pull(h.number).Head
	}
	for _, file := range args[2:] {
		path, text, _ := strings.Cut(file, "=")
		files[path] = text + "\n"
	}
	h.As(args[0]).Push(branch, "A change by "+args[0], files)
}

// marker is how a post of scrum's begins, which readers do not see.
var marker = regexp.MustCompile(`^<!-- scrum:\S+ -->\s*`)

func (h *hubPlay) show([]string) {
	pull, out := h.Pull(h.number), h.ts.Stdout()
	h.ts.Setenv("NUMBER", strconv.Itoa(pull.Number))
	h.ts.Setenv("HEAD", string(pull.Commit))
	fmt.Fprintf(out, "pulls=%d state=%s head=%s base=%s queued=%t requested=%v\ntitle: %s\n%s\n",
		len(h.Pulls()), pull.State, pull.Head, pull.Base, pull.Queued, pull.Requested, pull.Title, pull.Body)
	for _, post := range pull.Posts {
		if post.Body != "" {
			fmt.Fprintf(out, "post by %s: %q kind=%s state=%s at=%s:%d resolved=%t\n", post.Author, marker.ReplaceAllString(post.Body, ""), post.Kind, post.State, post.Path, post.Line, post.Resolved)
		}
	}
}

// served returns a line, such as "GET /pulls/1 304", for each request that the script has not seen.
func (h *hubPlay) served() []string {
	var lines []string
	for _, request := range h.Requests()[h.told:] {
		lines = append(lines, fmt.Sprintf("%s %d\n", request.Line, request.Status))
	}
	return lines
}
