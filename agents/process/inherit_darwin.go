package process

import "golang.org/x/sys/unix"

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
