// Package fleettest runs Temporal's development server for tests, on a free loopback port.
package fleettest

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Program returns the path of the temporal program, which `make test-fleet` sets. Without one, no server can be started.
func Program() string { return os.Getenv("SCRUM_TEST_TEMPORAL") }

// Require skips a test where no server can be started.
func Require(tb testing.TB) {
	tb.Helper()
	if Program() == "" {
		tb.Skip("needs Temporal's server: run make test-fleet")
	}
}

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// Server keeps its state in a file, so it can be killed and started again.
type Server struct {
	Address string

	dir     string
	process *os.Process
	exited  chan struct{}
}

// Start returns a server that is up, with its files in dir.
func Start(dir string) (*Server, error) {
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	s := &Server{Address: address, dir: dir}
	return s, s.Restart()
}

// Restart starts a server that was killed, and returns when it is up.
func (s *Server) Restart() error {
	log, err := os.Create(filepath.Join(s.dir, "server.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	host, port, _ := net.SplitHostPort(s.Address)
	cmd := exec.Command(Program(), "server", "start-dev", "--headless", "--ip", host, "--port", port, "--db-filename", filepath.Join(s.dir, "state.db"))
	cmd.Env = []string{"HOME=" + s.dir, "TEMPORAL_VERSION_CHECK_DISABLED=1"}
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // Its log says why.
		close(exited)
	}()

	for deadline := time.After(2 * time.Minute); ; {
		// The server logs its address once it is ready.
		output, err := os.ReadFile(log.Name())
		if err != nil || bytes.Contains(output, []byte("Server:")) {
			return err
		}
		select {
		case <-exited:
			return fmt.Errorf("the server ended at once: %s", output)
		case <-deadline:
			s.Kill()
			return errors.New("the server never came up")
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// Kill is kill -9. It can be repeated.
func (s *Server) Kill() {
	_ = s.process.Kill()
	<-s.exited
}
