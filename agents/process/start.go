package process

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// start starts the program in a process group of its own, so that a "kill 0"
// in a script does not reach the supervisor. The caller reaps it.
func (j job) start(stdin, stdout, stderr *os.File) (pid int, failure *StartError) {
	if _, err := os.Stat(j.Dir); j.Dir != "" && err != nil {
		return 0, &StartError{Program: j.Argv[0], Reason: "its working directory " + j.Dir + " is gone"}
	}
	cmd := exec.Command(j.Argv[0], j.Argv[1:]...)
	cmd.Dir = j.Dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err := cmd.Start()
	if err == nil {
		return cmd.Process.Pid, nil
	}
	failure = startError(j.Argv[0], err)
	if errors.Is(err, fs.ErrNotExist) {
		// The kernel has one answer for both.
		failure.Reason = "there is no such file, or the interpreter on its #! line is missing"
	}
	return 0, failure
}

func startError(program string, err error) *StartError {
	reason := err.Error()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		reason = "it is not on the PATH"
	case errors.Is(err, fs.ErrNotExist):
		reason = "there is no such file"
	case errors.Is(err, fs.ErrPermission):
		reason = "it is not executable (chmod +x)"
	case errors.Is(err, syscall.EISDIR):
		reason = "it is a folder"
	case errors.Is(err, syscall.ENOEXEC):
		reason = "it is neither a program for this machine nor a script with a #! line"
	}
	return &StartError{Program: program, Reason: reason}
}

// interpreterFault says why a script's #! line cannot work, or "". The system
// would only say that the script itself does not exist.
func interpreterFault(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	first, _ := bufio.NewReader(file).ReadSlice('\n')
	line, isScript := strings.CutPrefix(string(first), "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return ""
	}
	if strings.HasSuffix(line, "\r\n") {
		return "its #! line has a Windows line end (save it with LF)"
	}
	if _, err := os.Stat(words[0]); filepath.IsAbs(words[0]) && errors.Is(err, fs.ErrNotExist) {
		return fmt.Sprintf("its #! line names %q, and there is no such file", words[0])
	}
	return ""
}
