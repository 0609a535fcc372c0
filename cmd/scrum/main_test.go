package main

import (
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

// tools are what the tests' projects may run besides git and the shell's basics.
var tools = []string{"make", "mkfifo", "python3", "pytest", "git-lfs"}

// binary is a copy of the test binary under the name scrum, which makes it the product.
var binary string

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "scrum" {
		main()
	}
	if signal.Ignored(syscall.SIGHUP) {
		// Under nohup the drivers would inherit the ignoring. A caught signal is not inherited.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	dir, err := os.MkdirTemp("", "scrum-bin-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "scrum")
	if err := copySelf(binary); err != nil {
		panic(err)
	}
	gittest.Main(m, append(sandboxTools, tools...)...)
}

// copySelf makes no symbolic link, because the product starts os.Executable again.
func copySelf(path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	content, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o755)
}
