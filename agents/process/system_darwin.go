package process

import (
	"os"

	"golang.org/x/sys/unix"
)

// adoptsOrphans is false since macOS gives every orphan to launchd.
const adoptsOrphans = false

// zombieState is SZOMB in sys/proc.h.
const zombieState = 5

func ownBinary() (string, error) {
	return os.Executable()
}

// adoptDescendants has nothing to add to the session: macOS has no subreaper, and
// nothing to carry a mark.
func adoptDescendants(mark) {}

func (mark) isOn(int) bool { return false }

// processTable leaves out what vanishes or cannot be read.
func processTable() []proc {
	procs, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]proc, 0, len(procs))
	for _, p := range procs {
		pid := int(p.Proc.P_pid)
		session, err := unix.Getsid(pid)
		if err != nil || pid == 0 { // To getsid and kill, 0 means the caller.
			continue
		}
		table = append(table, proc{
			pid:     pid,
			parent:  int(p.Eproc.Ppid),
			group:   int(p.Eproc.Pgid),
			session: session,
			zombie:  p.Proc.P_stat == zombieState,
		})
	}
	return table
}

// parentOf returns 0 for a process that has no parent, or is gone.
func parentOf(pid int) int {
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(p.Eproc.Ppid)
}

// environOf returns the arguments and variables that a process started with,
// each ended by a NUL, or nothing for another user's process.
func environOf(pid int) []byte {
	environ, _ := unix.SysctlRaw("kern.procargs2", pid)
	return environ
}
