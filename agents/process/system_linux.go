package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// adoptsOrphans says that a descendant whose parent dies becomes the supervisor's child.
const adoptsOrphans = true

// markLimit carries the mark. The kernel has not enforced this limit since 2.4 but
// children still inherit it, and unlike a variable it survives "env -i".
const markLimit = unix.RLIMIT_LOCKS

// ownBinary works even after an upgrade has replaced the file, and does not
// give the new process the product's name.
func ownBinary() (string, error) {
	return "/proc/self/exe", nil
}

// adoptDescendants makes this process the subreaper of its descendants, and marks
// them. Each step only adds to what the session alone gives, so a failure is
// ignored.
func adoptDescendants(m mark) {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	_ = unix.Setrlimit(markLimit, &unix.Rlimit{Cur: uint64(m), Max: unix.RLIM_INFINITY})
	_ = os.WriteFile("/proc/self/comm", []byte(supervisorName), 0)
}

func (m mark) isOn(pid int) bool {
	var limit unix.Rlimit
	return unix.Prlimit(pid, markLimit, nil, &limit) == nil && limit.Cur == uint64(m)
}

// processTable leaves out what vanishes or cannot be read.
func processTable() []proc {
	files, _ := os.ReadDir("/proc")
	var table []proc
	for _, file := range files {
		if p, err := readProc(file.Name()); err == nil {
			table = append(table, p)
		}
	}
	return table
}

func readProc(name string) (proc, error) {
	pid, err := strconv.Atoi(name)
	if err != nil {
		return proc{}, err
	}
	stat, err := os.ReadFile("/proc/" + name + "/stat")
	if err != nil {
		return proc{}, err
	}
	// The fields follow the program's name, which is in parentheses and may contain more of them.
	fields := stat[bytes.LastIndexByte(stat, ')')+1:]
	p := proc{pid: pid}
	var state string
	_, err = fmt.Sscan(string(fields), &state, &p.parent, &p.group, &p.session)
	p.zombie = state == "Z"
	return p, err
}

// parentOf returns 0 for a process that has no parent, or is gone.
func parentOf(pid int) int {
	p, _ := readProc(strconv.Itoa(pid))
	return p.parent
}

// environOf returns the variables that a process started with, each ended by a
// NUL, or nothing for another user's process.
func environOf(pid int) []byte {
	environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return environ
}
