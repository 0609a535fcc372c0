package cli

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// commands lists cmd and those under it, the hidden ones too.
func commands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, commands(sub)...)
	}
	return all
}

func TestHelpIsPinned(t *testing.T) {
	const golden = "testdata/help.golden"
	var help strings.Builder
	for _, cmd := range commands(Tree()) {
		fmt.Fprintf(&help, "-- %s --help --\n", cmd.CommandPath())
		root := newRoot(&app{console: console{stdout: &help, stderr: &help}})
		root.SetArgs(append(strings.Fields(cmd.CommandPath())[1:], "--help"))
		if err := root.Execute(); err != nil {
			t.Fatal(err)
		}
	}
	if *update {
		if err := os.WriteFile(golden, []byte(help.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), help.String()); diff != "" {
		t.Errorf("the help has changed: if that is meant, run go test ./cmd/internal/cli ./cmd/internal/docgen -update\n%s", diff)
	}
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, cmd := range commands(Tree()) {
		if cmd.Hidden {
			continue
		}
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			shown := false
			for _, args := range invocations(t, cmd.Example) {
				called, err := parse(args)
				if err != nil {
					t.Fatalf("scrum %q: %v", args, err)
				}
				shown = shown || strings.HasPrefix(called.CommandPath()+" ", cmd.CommandPath()+" ")
			}
			if !shown {
				t.Errorf("no example shows the command:\n%s", cmd.Example)
			}
		})
	}
}

// invocations has a shell read the examples, and returns the arguments that scrum would get.
func invocations(t *testing.T, examples string) (all [][]string) {
	t.Helper()
	const standIns = `scrum() { printf '%s\0' "$@" >&3; echo >&3; }
alias scrum-fleet=scrum jq=: source=:
exec 3>&1 >/dev/null
`
	sh := exec.Command("sh", "-ec", standIns+examples)
	sh.Dir = t.TempDir()
	out, err := sh.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		all = append(all, strings.Split(strings.TrimSuffix(line, "\x00\n"), "\x00"))
	}
	return all
}

// parse does all that cobra does before it runs a command.
func parse(args []string) (*cobra.Command, error) {
	cmd, args, err := Tree().Find(args)
	if err == nil {
		err = cmd.ParseFlags(args)
	}
	if err != nil {
		return nil, err
	}
	if args = cmd.Flags().Args(); !cmd.HasParent() && len(args) > 0 && isWord(args[0]) {
		return nil, unknownCommand(cmd, args)
	}
	return cmd, errors.Join(cmd.ValidateArgs(args), cmd.ValidateFlagGroups())
}
