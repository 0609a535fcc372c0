package secrets_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestEnvFilesAreTheUsersUntrackedOnes(t *testing.T) {
	repo := gittest.New(t, gittest.Files{"app/main.sh": "", "app/.env.defaults": "", "vendor/dep/lib.sh": "", ".gitignore": "/private\n.env\n"})
	want := []string{
		".env", ".env.local", ".envrc", ".envs/.production/.django", "app/.env.production.local",
		"app/prod.env", "new/service/.env", "private/deploy/.env-staging",
	}
	others := []string{
		".env.example", "app/sample.env", ".environment", "app/env.sh", "node_modules/dep/.env", "new/node_modules/dep/.env",
		"vendor/dep/.env", "app/.env/pyvenv.cfg", "app/.env/lib/dep/.env", "target/CACHEDIR.TAG", "target/dep/.env",
	}
	for _, name := range slices.Concat(want, others) {
		gittest.Write(t, repo.Root, gittest.Files{name: ""})
	}
	linked := filepath.Join(t.TempDir(), "linked")
	repo.Git("worktree", "add", "--quiet", "--detach", linked)
	gittest.Write(t, linked, gittest.Files{"linked.env": ""})

	for dir, want := range map[string][]string{filepath.Join(repo.Root, "app"): want, linked: append(slices.Clone(want), "linked.env")} {
		opened := gittest.Open(t, dir)
		files, err := secrets.EnvFiles(t.Context(), opened.Repository)
		if err != nil {
			t.Fatal(err)
		}
		for i, file := range files {
			files[i] = strings.TrimPrefix(strings.TrimPrefix(file, repo.Root+"/"), opened.Root+"/")
		}
		if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(files))); diff != "" {
			t.Errorf("from %s (-want +got):\n%s", dir, diff)
		}
	}
}

func TestEnvFilesOfSubmodules(t *testing.T) {
	const modules = "[submodule \"a\"]\npath = api\n[submodule \"absent\"]\npath = absent\n[submodule \"loop\"]\npath = .\n"
	repo := gittest.New(t, gittest.Files{".gitmodules": modules})
	gittest.Write(t, repo.Root, gittest.Files{"api/.gitmodules": modules, "api/.env": "", "api/api/.env.local": "", "api/api/.env.defaults": ""})
	repo.Git("init", "--quiet", "api")
	repo.Git("init", "--quiet", "api/api")
	repo.Git("-C", "api/api", "add", ".env.defaults")
	for _, dir := range []string{".", "api"} {
		repo.Git("-C", dir, "update-index", "--add", "--cacheinfo", "160000,"+repo.Git("rev-parse", "HEAD")+",api")
	}

	files, err := secrets.EnvFiles(t.Context(), repo.Repository)

	want := []string{filepath.Join(repo.Root, "api/.env"), filepath.Join(repo.Root, "api/api/.env.local")}
	if err != nil || !slices.Equal(files, want) {
		t.Errorf("got %q (%v), want %q", files, err, want)
	}
}

func TestEnvFileIsKnownAndFoundHoweverItWasSaved(t *testing.T) {
	line := "API_TOKEN=" + password
	wide := strings.Join(strings.Split(line+"\r\n", ""), "\x00")
	for name, text := range map[string]string{
		"BOM and CRLF":    "\xef\xbb\xbf" + line + "\r\nPORT=80\r\n",
		"exported":        "export API_TOKEN='" + password + "' # live\r\n",
		"UTF-16LE":        "\xff\xfe" + wide + "\x00",
		"UTF-16BE":        "\xfe\xff\x00" + wide,
		"UTF-16 appended": "PORT=80\n" + wide + "\x00",
	} {
		t.Run(name, func(t *testing.T) {
			set := newSet(t, nil, gittest.Files{".env": text})
			checkFinds(t, set, "API_TOKEN", password)
			repo := gittest.New(t, nil)
			base := repo.Commit("Base", nil)
			leaks, err := set.Committed(t.Context(), repo.Repository, base, repo.Commit("Copy", gittest.Files{"local.cfg": text}), nil)
			if err != nil || len(leaks) != 1 {
				t.Errorf("a copy of the file has the leaks %v (%v), want one", leaks, err)
			}
		})
	}
}

func TestEnvFileThatLinksToItselfIsPassedOver(t *testing.T) {
	file := filepath.Join(t.TempDir(), ".env")
	if err := os.Symlink(".env", file); err != nil {
		t.Fatal(err)
	}
	if _, err := secrets.New(nil, []string{file}); err != nil {
		t.Error(err)
	}
}
