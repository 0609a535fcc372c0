package pool_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/sprints/config"
)

func TestALongLogIsReadAndThenCut(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	for megabytes, tests := range map[int]int{5: 2, 40: 0} {
		noise := fmt.Sprintf(`yes "$(printf %%0999d 0)" | head -n %d000`, megabytes)
		check := p.CheckOf(p.Base, "echo 'TAP version 13'; echo 'ok 1 - first'; "+noise+"; echo 'not ok 2 - middle'; "+noise+"; echo 1..2; exit 1")
		check.Itemize = true
		result, err := p.Runner.Check(t.Context(), check)
		must(t, err)
		same(t, "tests", len(result.Tests), tests)
		same(t, "told of unread tests", strings.Contains(result.Checks[0].Output, "no single test was read"), tests == 0)
		info, err := os.Stat(result.Checks[0].Log)
		must(t, err)
		same(t, "the log is under 5 MB", info.Size() < 5<<20, true)
	}
}
