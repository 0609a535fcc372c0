package artifacts

import (
	"slices"
	"strings"
	"testing"
)

func TestName(t *testing.T) {
	taken := []File{{Name: "Home.png"}, {Name: "home-2.png"}}
	for original, want := range map[string]string{
		"login.png":                       "login.png",
		"home.png":                        "home-3.png",
		"mobile/sign in (1).png":          "mobile-sign-in-1.png",
		".gitattributes":                  "file.gitattributes",
		".git/config":                     "file.git-config",
		"-rf":                             "rf",
		"...":                             "file",
		"首页.png":                          "file.png",
		"a\n\xff`<b>.txt":                 "a-b.txt",
		strings.Repeat("a", 200) + ".png": strings.Repeat("a", 76) + ".png",
	} {
		if got := Name(original, taken); got != want || !isSafe(got) {
			t.Errorf("%q becomes %q, want %q", original, got, want)
		}
	}
}

func TestAllKeepsTheLatestOfEachSafeName(t *testing.T) {
	sets := Sets{
		{Role: "verifier", Commit: "first", Files: []File{{Name: "a.png"}, {Name: "b.png"}, {Name: "../../../main.go"}}},
		{Role: "critic", Commit: "other", Files: []File{{Name: "a.png"}}},
		{Role: "..", Commit: "other", Files: []File{{Name: "a.png"}}},
		{Role: "verifier", Commit: "second", Files: []File{{Name: "A.png"}}},
	}
	var got []string
	for _, artifact := range sets.All() {
		got = append(got, artifact.Path()+" "+string(artifact.Commit))
	}
	want := []string{"artifacts/verifier/b.png first", "artifacts/critic/a.png other", "artifacts/verifier/A.png second"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestVisible(t *testing.T) {
	for file, want := range map[string]bool{
		"src/App.vue": true, "index.html": true, "web/theme.SCSS": true, "public/logo.svg": true,
		"src/components/menu/Menu.js": true, "app/res/layout-land/main.xml": true, "views/home.blade.php": true,
		"main.go": false, "README.md": false, "src/api/client.ts": false, "pom.xml": false,
		"src/App.test.tsx": false, "parser/testdata/page.html": false, "e2e/home.tsx": false,
	} {
		if got := Visible(file, []string{"e2e/**"}); got != want {
			t.Errorf("%s: got %v, want %v", file, got, want)
		}
	}
}
