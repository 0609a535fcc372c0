package process

import (
	"hash/fnv"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// sweepTimeout bounds the killing of processes that do not die: another
// user's, or one that is stuck in the kernel.
const sweepTimeout = time.Second

// proc is a row of the process table.
type proc struct {
	pid, parent, group, session int
	zombie                      bool
}

// mark is a number that a run's processes inherit and never notice, which identifies
// them after their supervisor has been killed.
type mark uint64

func markFor(dir string) mark {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(dir))
	// Neither small nor "unlimited", and so nothing that anybody would set.
	return mark(hash.Sum64()>>2 | 1<<62)
}

// processTree is the processes of one run: those in the leader's session, those
// with the mark, and the descendants of both. Either field may be zero.
type processTree struct {
	leader int
	mark   mark
}

// sweep kills the processes, and any that they start meanwhile.
func (t processTree) sweep() {
	retry(func() (done bool) { return t.kill() == 0 })
}

// retry calls try until it is done or sweepTimeout has passed.
func retry(try func() (done bool)) {
	deadline := time.Now().Add(sweepTimeout)
	// The count is for a machine so busy that one try takes all the time.
	for tries := 1; !try() && (tries < 5 || time.Now().Before(deadline)); tries++ {
		time.Sleep(2 * time.Millisecond)
	}
}

// kill kills the members that it can see, and returns how many were alive.
func (t processTree) kill() (alive int) {
	self, ownGroup := os.Getpid(), syscall.Getpgrp()
	for _, p := range t.members(processTable()) {
		if p.pid == self {
			continue
		}
		// Killing the group also kills children that started after the table was read.
		if p.group > 1 && p.group != ownGroup {
			_ = syscall.Kill(-p.group, syscall.SIGKILL)
		}
		_ = syscall.Kill(p.pid, syscall.SIGKILL)
		if !p.zombie {
			alive++
		}
	}
	return alive
}

func (t processTree) members(table []proc) []proc {
	var members []proc
	others := map[int][]proc{}
	for _, p := range table {
		if t.leader != 0 && p.session == t.leader || t.mark != 0 && t.mark.isOn(p.pid) {
			members = append(members, p)
		} else {
			others[p.parent] = append(others[p.parent], p)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, others[members[i].pid]...)
	}
	return members
}

// Inherits reports whether this process or any of its ancestors was given the
// variable, written as NAME=value.
func Inherits(variable string) bool {
	name, value, _ := strings.Cut(variable, "=")
	return slices.Contains(Inherited(name), value)
}

// Inherited returns the values that this process and its ancestors were given
// for a variable, so that unsetting it hides nothing.
func Inherited(name string) []string {
	entries := os.Environ()
	// Process 1 counts: in the sandbox it is bubblewrap, which has the job's environment.
	seen := map[int]bool{}
	for pid := os.Getppid(); pid > 0 && !seen[pid]; pid = parentOf(pid) {
		seen[pid] = true
		entries = append(entries, strings.Split(string(environOf(pid)), "\x00")...)
	}
	var values []string
	for _, entry := range entries {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			values = append(values, value)
		}
	}
	return values
}
