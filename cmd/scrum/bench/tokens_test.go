package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// keeper has the agent keep its prompt, and gives its work a plausible bulk: a
// design of 2 kB, a diff of 6 kB, and a critic who sends US-2 back once.
const keeper = `
n=1
while [ -e "$WORK/prompts/$role:$story:$n" ]; do n=$((n + 1)); done
cat >"$WORK/prompts/$role:$story:$n"
exec <"$WORK/prompts/$role:$story:$n"
filler() { awk -v n="$1" -v about="$2" 'BEGIN { for (i = 1; i <= n; i++) print "# Line", i, "of", about, "says something of its own" }'; }
case $role:$story:$n in
product-owner:*) cat "$WORK/backlog.md"; echo RESULT_product-owner=READY; exit ;;
tech-lead:*) filler 40 "the design of $story" ;;
implementer:*) { filler 120 "the work on $story"; filler "$n" "a fix"; } >"src/$story.txt" ;;
critic:US-2:1) printf '%s\n' '- HIGH: src/US-2.txt:1 — it is wrong' RESULT_critic=HAS_FINDINGS_0_1; exit ;;
esac
`

// call is one prompt that an agent was given.
type call struct {
	// role is "panel" for any of the five voters.
	role, story, prompt string
}

// promptsOf runs a sprint from its goal, in a project with 2 kB of conventions
// and five lessons. The backlog starts with a table of its stories.
func promptsOf(b *testing.B, stories []story, config ...string) (calls []call) {
	p := newProject(b, stories, config...).first(keeper)
	var list, overview string
	for n := range 5 {
		list += fmt.Sprintf("- all: Lesson %d is one sentence on what went wrong in an earlier sprint, and on what to do instead.\n", n)
	}
	p.Commit("Write the conventions", gittest.Files{"AGENTS.md": strings.Repeat("A convention of this project, in fifty characters.\n", 40), lessons.Path: list})
	for n := range stories {
		overview += fmt.Sprintf("| US-%[1]d | P1 | Sets value %[1]d in a script of its own, which a test then reads. |\n", n+1)
	}
	backlog := "| Story | Priority | Summary |\n|---|---|---|\n" + overview + "\n" + p.read("backlog.md")
	gittest.Write(b, p.work, gittest.Files{"backlog.md": backlog, "prompts/.keep": ""})
	p.timed(p.scrum("run", "Set some values"), nil)

	names, _ := filepath.Glob(filepath.Join(p.work, "prompts", "*:*"))
	for _, name := range names {
		seat := strings.Split(filepath.Base(name), ":")
		if roles.Role(seat[0]).OnPanel() {
			seat[0] = "panel"
		}
		calls = append(calls, call{seat[0], seat[1], p.read("prompts", filepath.Base(name))})
	}
	return calls
}

func (p *project) read(name ...string) string {
	data, err := os.ReadFile(filepath.Join(p.work, filepath.Join(name...)))
	if err != nil {
		p.b.Fatal(err)
	}
	return string(data)
}

// bill sums some prompts. Shared is how much of each starts as an earlier one
// of its role did: the most that a cache of prefixes could serve.
type bill struct{ calls, bytes, shared int }

func billOf(calls []call, keep func(call) bool) (sum bill) {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return !keep(c) })
	for i, c := range calls {
		longest := 0
		for _, earlier := range calls[:i] {
			n := 0
			for earlier.role == c.role && n < min(len(c.prompt), len(earlier.prompt)) && c.prompt[n] == earlier.prompt[n] {
				n++
			}
			longest = max(longest, n)
		}
		sum = bill{sum.calls + 1, sum.bytes + len(c.prompt), sum.shared + longest}
	}
	return sum
}

func (t bill) String() string {
	return fmt.Sprintf("%d\t%d\t%d\t%d", t.calls, t.bytes, t.shared, t.bytes-t.shared)
}

// printByRole prints a line for each role that was called, and one for all.
func printByRole(b *testing.B, calls []call, heading string, line func(keep func(call) bool) string) {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "\n%s\n", heading)
	for role := range strings.FieldsSeq("product-owner tech-lead implementer verifier critic panel lean-panel sprint-auditor retro") {
		if keep := func(c call) bool { return c.role == role }; slices.ContainsFunc(calls, keep) {
			fmt.Fprintf(out, "%s\t%s\n", role, line(keep))
		}
	}
	fmt.Fprintf(out, "all\t%s\n\n", line(func(call) bool { return true }))
	b.ReportMetric(0, "ns/op")
	_ = out.Flush()
}

func chain(count int) []story {
	stories := independent(count, 0)
	for n := 1; n < count; n++ {
		stories[n].after = []int{n}
	}
	return stories
}

func BenchmarkPrompts(b *testing.B) {
	threeStories := func(b *testing.B, mode string, config ...string) {
		calls := promptsOf(b, chain(3), config...)
		printByRole(b, calls, "3 stories, "+mode+" review\tcalls\tbytes\tshared\tnot shared", func(keep func(call) bool) string { return billOf(calls, keep).String() })
	}
	b.Run("full", func(b *testing.B) { threeStories(b, "full") })
	b.Run("lean", func(b *testing.B) { threeStories(b, "lean", "review: lean") })
	b.Run("growth", func(b *testing.B) {
		last := func(stories int) []call {
			return slices.DeleteFunc(promptsOf(b, chain(stories)), func(c call) bool { return c.story != fmt.Sprint("US-", stories) })
		}
		few, many := last(3), last(40)
		printByRole(b, few, "bytes for the last story\tof 3\tof 40", func(keep func(call) bool) string {
			return fmt.Sprintf("%d\t%d", billOf(few, keep).bytes, billOf(many, keep).bytes)
		})
	})
}
