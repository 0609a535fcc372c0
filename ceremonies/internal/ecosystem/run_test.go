package ecosystem_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m, "go", "node", "npm", "make") }

func TestDetectedCommandsRun(t *testing.T) {
	const (
		answer = "package main\n\nconst answer = 42\n\nfunc main() {}\n"
		goTest = "package main\n\nimport \"testing\"\n\nfunc TestAnswer(t *testing.T) {\n\tif answer != 42 {\n\t\tt.Fail()\n\t}\n}\n"
	)
	for i, tc := range []struct {
		name, tool string
		files      files
		// code is the file whose 42 the tests depend on.
		code string
	}{
		{"main package named as its folder", "go", files{
			"go.mod": "module example.com/app\n", "app/main.go": answer, "app/main_test.go": goTest,
		}, "app/main.go"},
		{"go workspace", "go", files{
			"go.work": "go 1.22\nuse ./a\nuse ./b\n", "a/go.mod": "module a\n", "a/a.go": "package a\n",
			"b/go.mod": "module b\ngo 1.22\n", "b/main.go": answer, "b/main_test.go": goTest,
		}, "b/main.go"},
		{"npm with a dependency and no lock", "npm", files{
			"package.json":     `{"scripts": {"test": "node --test"}, "dependencies": {"answer": "file:lib"}}`,
			"lib/package.json": `{"name": "answer", "version": "1.0.0"}`,
			"lib/index.js":     "module.exports = 42",
			"a.test.js":        `require("node:assert").equal(require("answer"), 42)`,
			".npmrc":           "offline=true\nupdate-notifier=false\n",
			".gitignore":       "node_modules\n",
		}, "lib/index.js"},
		{"make with a folder named test", "make", files{
			"Makefile": "test:\n\tsh test/run.sh\n", "test/run.sh": "grep -q 42 answer.txt", "answer.txt": "42",
		}, "answer.txt"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			gittest.Sample(t, i, 3)
			t.Parallel()
			if _, err := exec.LookPath(tc.tool); err != nil {
				t.Skip(err)
			}
			repo := gittest.New(t, tc.files)
			project, _ := ecosystem.Find(repo.Files(t.Context(), gitops.Hash(repo.Git("rev-parse", "HEAD"))))
			if step, output := firstFailure(t, repo.Root, project); step != "" {
				t.Fatalf("%s failed on working code:\n%s", step, output)
			}
			if left := repo.Git("status", "--porcelain"); left != "" {
				t.Errorf("the commands left files behind:\n%s", left)
			}
			gittest.Write(t, repo.Root, files{tc.code: strings.Replace(tc.files[tc.code], "42", "41", 1)})
			if step, output := firstFailure(t, repo.Root, project); step != "test" {
				t.Errorf("on broken code, %q failed instead of the tests:\n%s", step, output)
			}
		})
	}
}

func firstFailure(t *testing.T, dir string, project ecosystem.Project) (step string, output []byte) {
	t.Helper()
	run := func(command string) error {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
		cmd.Dir = dir
		var err error
		output, err = cmd.CombinedOutput()
		return err
	}
	if run(project.Setup) != nil {
		return "setup", output
	}
	for _, check := range project.Checks {
		if run(check.Command) != nil {
			return check.Name, output
		}
	}
	return "", output
}
