package shell_test

import (
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/internal/shell"
)

func TestCalls(t *testing.T) {
	for script, want := range map[string][]string{
		"A=1 go  test 'a b'":                     {".: go  test 'a b'"},
		"(cd a && x) && y":                       {"a: x", ".: y"},
		"cd a; x; cd ../b; y; cd -; z":           {"a: x", "b: y", "a: z"},
		`pushd "$D"; test -z "$(cd a; x)"; popd`: {`$: test -z "$(cd a; x)"`, "$/a: x"},
		"if [[ -n $A ]]; then x | y; fi":         {".: x", ".: y"},
	} {
		calls, err := shell.Calls(script)
		var got []string
		for _, call := range calls {
			got = append(got, call.Dir+": "+call.Text)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("Calls(%q) = %q, %v; want %q", script, got, err, want)
		}
	}
}

func TestJoin(t *testing.T) {
	const want = `pip --group=a,b 'c>=1' '$(x)' ''`
	if got := shell.Join("pip", "--group=a,b", "c>=1", "$(x)", ""); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
