package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
)

// TestMain makes the test binary a client too. It prints the addresses that it
// reaches: of those given as network=address, and of two servers of its own.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "dial" {
		m.Run()
		return
	}
	reaches := func(network, address string) bool {
		conn, err := net.Dial(network, address)
		return err == nil && conn.Close() == nil
	}
	for _, arg := range os.Args[2:] {
		if network, address, _ := strings.Cut(arg, "="); reaches(network, address) {
			fmt.Println(arg)
		}
	}
	for _, own := range [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", filepath.Join(os.TempDir(), "own.sock")}} {
		if server, err := net.Listen(own[0], own[1]); err == nil && reaches(own[0], server.Addr().String()) && server.Close() == nil {
			fmt.Println("own-" + own[0])
		}
	}
}

// machine gives the test a home and a temporary directory, with paths short enough for sockets.
func machine(t *testing.T) (root string, isolations map[string]*sandbox.Isolation) {
	t.Helper()
	root, err := os.MkdirTemp("/tmp", "isolate") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	sandbox.EnsureDirs(root+"/home/.cache", root+"/tmp", root+"/work", root+"/tool/bin")
	t.Setenv("HOME", root+"/home")
	t.Setenv("TMPDIR", root+"/tmp")
	t.Setenv("XDG_CACHE_HOME", "")
	isolation, err := sandbox.FindIsolation(t.Context())
	if err != nil {
		t.Skip(err)
	}
	return root, map[string]*sandbox.Isolation{"as found": isolation, "without overlays": isolation.WithoutOverlays()}
}

func output(t *testing.T, sandboxed []string, program ...string) []string {
	t.Helper()
	argv := slices.Concat(sandboxed, program)
	out, err := exec.CommandContext(t.Context(), argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.Fields(string(out))
}

func TestIsolatedProgramReachesOnlyItsOwnServers(t *testing.T) {
	root, isolations := machine(t)
	var services []string
	serve := func(network, address string) {
		server, err := net.Listen(network, address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = server.Close() })
		services = append(services, network+"="+server.Addr().String())
	}
	serve("tcp", "127.0.0.1:0")
	for _, path := range []string{"/tmp/db", "/db", "/home/an agent", "/home/.cache/db", "/work/db", "/home/master.new"} {
		serve("unix", root+path)
	}
	if err := os.Rename(root+"/home/master.new", root+"/home/master"); err != nil {
		t.Fatal(err)
	}
	services[len(services)-1] = "unix=" + root + "/home/master"
	serve("unix", "@"+root)

	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	client := append([]string{self, "dial"}, services...)
	rules := slices.Concat(sandbox.Scratch(), sandbox.ReadOnly(filepath.Dir(self)), sandbox.Writable(root+"/work"))
	own := []string{"own-tcp", "own-unix"}
	if got, want := output(t, nil, client...), strings.Fields(strings.Join(slices.Concat(services, own), " ")); !slices.Equal(got, want) {
		t.Fatalf("outside the sandbox it reached %q, want %q", got, want)
	}
	for name, isolation := range isolations {
		if got := output(t, isolation.Command(rules), client...); !slices.Equal(got, own) {
			t.Errorf("%s: it reached %q", name, got)
		}
	}
}

func TestIsolatedProgramLeavesFilesOnlyInItsWorktree(t *testing.T) {
	root, isolations := machine(t)
	for name, text := range map[string]string{"/home/.cache/entry": "cached", "/tool/greeting": "hello", "/tool/bin/greet": "#!/bin/sh\ncat " + root + "/tool/greeting"} {
		if err := os.WriteFile(root+name, []byte(text+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(root+"/tool/bin", root+"/link"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", root+"/link:"+os.Getenv("PATH"))
	const script = `set -e; greet; cat ~/.cache/entry; touch "$TMPDIR/left" "$0/left" "$0/work/left"; (echo poison > ~/.cache/entry) 2>/dev/null || true`
	for name, isolation := range isolations {
		got := output(t, isolation.Command(append(sandbox.Scratch(), sandbox.Writable(root+"/work")...)), "sh", "-c", script, root)
		cached, _ := os.ReadFile(root + "/home/.cache/entry")
		if !slices.Equal(got, []string{"hello", "cached"}) || string(cached) != "cached\n" {
			t.Errorf("%s: it printed %q, and the cache holds %q", name, got, cached)
		}
		for path, want := range map[string]bool{"/left": false, "/tmp/left": false, "/work/left": true} {
			if left := os.Remove(root+path) == nil; left != want {
				t.Errorf("%s: %s exists: %t", name, path, left)
			}
		}
	}
}
