package sprints_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/sprints"
)

func TestNextNumber(t *testing.T) {
	t.Parallel()
	for names, want := range map[string]int{
		"":                                   1,
		"refs/heads/main,sprints/README.md":  1,
		"sprints/sprint-9,sprints/sprint-10": 11,
		"refs/tags/v-sprint-3-close,refs/scrum/sprint-2/tip": 4,
		"refs/remotes/origin/sprint-7-add-export":            8,
		"refs/heads/sprint-3-port-sprint-12-docs":            4,
		"docs/plans/Sprint_07.md,docs/plans/sprint 5.md":     8,
		"docs/plans/2026-10-01-sprint4-plan.md":              5,
		"refs/heads/sprint-my-launch,refs/heads/presprint-8": 1,
		"refs/heads/sprint-20261001":                         1,
		"refs/heads/sprint-99999999999999999999":             1,
	} {
		if got := sprints.NextNumber(strings.Split(names, ",")); got != want {
			t.Errorf("after %s comes %d, want %d", names, got, want)
		}
	}
}

var slugs = map[string]string{
	"Add CSV export":                     "add-csv-export",
	"  --force; rm -rf ~/..  ":           "force-rm-rf",
	"a..b@{1}^:?*[\\.lock":               "a-b-1-lock",
	"Café déjà vu":                       "cafe-deja-vu",
	"Cafe\u0301":                         "cafe",
	"İstanbul Straße":                    "istanbul-straße",
	"Добавить новый экспорт":             "добавить-новый-экспорт",
	"エクスポートを追加":                          "エクスポートを追加",
	"내보내기 추가":                            "내보내기-추가",
	"निर्यात जोड़ें":                     "निर्यात-जोड़ें",
	"أضف تصدير":                          "أضف-تصدير",
	"right\u202eleft\x00nul\nline\xffx":  "right-left-nul-line-x",
	"🚀 ✨\ufe0f":                          "goal",
	"":                                   "goal",
	strings.Repeat("word ", 30):          strings.Repeat("word-", 8) + "word",
	strings.Repeat("x", 300):             strings.Repeat("x", 48),
	"x" + strings.Repeat("語", 300):       "x" + strings.Repeat("語", 15),
	"a " + strings.Repeat("長い文", 100):    "a-" + strings.Repeat("長い文", 5),
	"CSV " + strings.Repeat("エクスポート", 9): "csv-エクスポートエクスポートエク",
}

func TestParseID(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]sprints.ID{
		"3": "sprint-3", "Sprint-3": "sprint-3", "v-sprint-3-close": "sprint-3", "refs/tags/v-sprint-3-close": "sprint-3", "sprint-3-add-export": "sprint-3",
		"my-launch": "my-launch", "v-sprint-my-launch-close": "my-launch", "pr-3-review": "pr-3-review", "sprint-3-export has it": "sprint-3-export has it",
	} {
		if got := sprints.ParseID(text); got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func TestBranch(t *testing.T) {
	t.Parallel()
	for goal, slug := range slugs {
		if got, want := sprints.Numbered(3).Branch(goal), "sprint-3-"+slug; got != want {
			t.Errorf("the branch for %.40q is %q, want %q", goal, got, want)
		}
	}
}

func TestGitAcceptsTheBranchOfAnyGoal(t *testing.T) {
	t.Parallel()
	var goals []string
	for goal := range slugs {
		goals = append(goals, goal)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		goal := make([]rune, random.IntN(60))
		for i := range goal {
			goal[i] = random.Int32N([]int32{0x80, 0x800, 0x20000}[random.IntN(3)])
		}
		goals = append(goals, string(goal))
	}
	for _, goal := range goals {
		branch := sprints.Numbered(3).Branch(goal)
		git := exec.CommandContext(t.Context(), "git", "check-ref-format", "refs/heads/"+branch)
		git.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
		if err := git.Run(); err != nil || !utf8.ValidString(branch) || len(branch) > 64 || sprints.NextNumber([]string{branch}) != 4 {
			t.Errorf("the goal %q gives the branch %q: %v", goal, branch, err)
		}
	}
}
