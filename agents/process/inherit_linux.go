package process

import (
	"fmt"
	"os"
	"strconv"
)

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
