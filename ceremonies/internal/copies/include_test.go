package copies

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func TestIncludeFile(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{".gitignore": ".env*\n*.key\nlocal/\nnode_modules\n.venv\n?hash\n", "tracked.txt": "", "web/index.js": ""})
	files := gittest.Files{}
	for name := range strings.FieldsSeq(`.env .env.prod web/.env notes.txt a.key {a}.key #hash local/db.json local/deep/x.json
		node_modules/pad/.env .venv/pyvenv.cfg`) {
		files[name] = "x\n"
	}
	gittest.Write(t, repo.Root, files)
	for include, want := range map[string]string{
		".env\nnotes.txt\ntracked.txt\n":   ".env web/.env",
		"\ufeff/.env  \r\n# *.key\r\n\r\n": ".env",
		"\xff\xfe/\x00a\x00*\x00":          "a.key",
		".env*\n!.env.prod\n!web/\n":       ".env",
		"!.env\n/.env":                     ".env",
		"{a}.key\n\\#hash":                 "#hash {a}.key",
		"local/\n.env/":                    "local/db.json local/deep/x.json",
		"local/*.json":                     "local/db.json",
		"**/local/deep/":                   "local/deep/x.json",
		"node_modules/\n.venv\n/\n.\n":     "",
	} {
		gittest.Write(t, repo.Root, gittest.Files{IncludeFile: include})
		found, err := Find(t.Context(), repo.Repository, nil)
		if got := strings.Join(found.Files, " "); err != nil || got != want {
			t.Errorf("%q selects %q (%v), want %q", include, got, err, want)
		}
	}

	gittest.Write(t, repo.Root, gittest.Files{IncludeFile: "/.env\n!notes.txt\n"})
	found, err := Find(t.Context(), repo.Repository, []string{"notes.txt", "/.env"})
	if got := strings.Join(found.Files, " "); err != nil || got != ".env notes.txt" {
		t.Errorf("with workspace.copy it selects %q (%v)", got, err)
	}

	gittest.Write(t, repo.Root, gittest.Files{IncludeFile: strings.Repeat("x\n", maxIncludeFile)})
	if _, err := Find(t.Context(), repo.Repository, nil); err == nil || !strings.Contains(err.Error(), "at most 64 KB") {
		t.Errorf("a huge file gives %v", err)
	}
}

func FuzzParseInclude(f *testing.F) {
	f.Add("# comment\n!a/\n/b\\ \n**/{c}/[d", "a/b")
	f.Fuzz(func(t *testing.T, content, file string) {
		parsed := parseInclude(content)
		if len(parsed) > strings.Count(content, "\n")+1 {
			t.Errorf("more rules than lines: %v", parsed)
		}
		if append(parsed, rule{glob: ".", negated: true}).match(file) {
			t.Errorf("%q is selected after a rule that takes everything out", file)
		}
	})
}
