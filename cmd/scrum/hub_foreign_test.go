package main

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/scrum-cli/scrum/internal/fakehub"
)

// These moves of `hub` are for pull requests that scrum did not open.
//
//	hub open WHO BRANCH TITLE       open one from a branch that is there, and choose it
//	hub fork WHO PATH TEXT TITLE    open one from a fork, and choose it
//	hub push-fork WHO PATH TEXT     commit the file to that fork
//	hub retarget WHO BRANCH         give the pull request another base
//	hub of STORY                    choose the story's newest pull request
//	hub kill REQUEST                once that write has taken effect, kill the process in $WORK/pid
func init() {
	hubMoves["open"] = func(h *hubPlay, args []string) {
		h.number = h.As(args[0]).OpenPull(fakehub.Pull{Head: args[1], Title: args[2]})
	}
	hubMoves["fork"] = func(h *hubPlay, args []string) {
		h.As(args[0]).PushFork("patch", args[3], map[string]string{args[1]: args[2] + "\n"})
		h.number = h.As(args[0]).OpenPull(fakehub.Pull{Head: "patch", Title: args[3], Fork: true})
	}
	hubMoves["push-fork"] = func(h *hubPlay, args []string) {
		h.As(args[0]).PushFork("patch", "A change by "+args[0], map[string]string{args[1]: args[2] + "\n"})
	}
	hubMoves["of"] = func(h *hubPlay, args []string) {
		h.number = 0
		for _, pull := range h.Pulls() {
			if strings.HasPrefix(pull.Title, args[0]+":") {
				h.number = pull.Number
			}
		}
	}
	hubMoves["retarget"] = func(h *hubPlay, args []string) { h.As(args[0]).Retarget(h.number, args[1]) }
	hubMoves["kill"] = (*hubPlay).killAfter
}

func (h *hubPlay) killAfter(args []string) {
	file := stageOf(h.ts).path("pid")
	var once sync.Once
	kill := func() {
		text, _ := os.ReadFile(file)
		if pid, _ := strconv.Atoi(strings.TrimSpace(string(text))); pid > 0 {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	h.Configure(func(s *fakehub.Settings) {
		s.AfterWrite = func(request fakehub.Request) {
			if request.Line == args[0] {
				once.Do(kill)
			}
		}
	})
}
