package glob_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/glob"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct{ glob, covers, spares string }{
		{"**/*_test.go", "a_test.go a/b/c_test.go", "a.go a_test.gox"},
		{"*_test.go", "a_test.go a/b/c_test.go", "a/b.go"},
		{"tests", "tests tests/a/b.sh pkg/tests/a", "tests2/a mytests/a"},
		{"./src/lib/", "src/lib/a ./src/lib/a/b", "src/library/a a/src/lib/b"},
		{".github/**", ".github/workflows/ci.yml", "a/.github/b"},
		{"src/*.{ts,tsx}", "src/a.ts src/a.tsx", "src/a/b.ts"},
		{"app/[id]/page.tsx", "app/[id]/page.tsx", "app/[slug]/page.tsx"},
		{"app/[id]/**", "app/[id]/a/b.tsx", "app/about/b.tsx"},
		{"{{name}}/a", "{{name}}/a", "b/a"},
		{"src/[", "src/[", "src/a"},
		{".", "a/b", ""},
		{"", "", "a"},
	} {
		for want, files := range map[bool]string{true: c.covers, false: c.spares} {
			for file := range strings.FieldsSeq(files) {
				if got := glob.Match([]string{c.glob}, file); got != want {
					t.Errorf("Match(%q, %q) = %v", c.glob, file, got)
				}
			}
		}
	}
}

func TestOverlap(t *testing.T) {
	for want, pairs := range map[bool][]string{
		true: {
			"a.go ./a.go", "src src/a.go", "src/ *.go", "*.go src/a.go", "src/** src/a/*.md", "src/a* src/*b", "**/a/*.go b/**/c.go", "conf.d conf.d/a",
			"{src/a,lib}/*.go lib/b.go", "app/[id]/* app/[id]/page.tsx", ". a.go", strings.Repeat("{a,b}", 30) + " c.go",
		},
		false: {
			"src/a/*.go src/b/*.go", "*.md *.go", "README.md docs/README.md", "README.md *.go", "src src2/a.go", "src/*.go src/a/b.go", "src/US-1.sh src/US-10.sh",
			"**/*.{ts,tsx} **/*.css", "src/a*.go src/b*.go", "app/[id]/page.tsx app/about/page.tsx", "docs/** src/**",
		},
	} {
		for _, pair := range pairs {
			globs := strings.Fields(pair)
			if glob.Overlap(globs[:1], globs[1:]) != want || glob.Overlap(globs[1:], globs[:1]) != want {
				t.Errorf("Overlap(%s) is not %v both ways", pair, want)
			}
		}
	}
	if glob.Overlap(nil, []string{"**"}) {
		t.Error("no files overlap with some")
	}
}

func TestGlobsOfOneFileOverlap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	blur := func() []string {
		var parts []string
		for _, ways := range []string{"src s* * ** {src,lib} s?c", "api *i * ** [a-c]pi", "user.go *.go u* * user.{go,md} **"} {
			choices := strings.Fields(ways)
			parts = append(parts, choices[rng.IntN(len(choices))])
		}
		return []string{strings.Join(parts, "/")}
	}
	for range 1000 {
		a, b := blur(), blur()
		if !glob.Match(a, "src/api/user.go") || !glob.Overlap(a, b) {
			t.Fatalf("%s and %s both name src/api/user.go", a, b)
		}
	}
}
