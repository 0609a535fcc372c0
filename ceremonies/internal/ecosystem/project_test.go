package ecosystem_test

import (
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
)

type files = gittest.Files

// summary is a project without its globs. The zero summary is none found.
type summary struct{ Name, Setup, Build, Test, Keep string }

type detection struct {
	name  string
	files files
	want  summary
}

func mapFS(tree files) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, content := range tree {
		fsys[name] = &fstest.MapFile{Data: []byte(content), Mode: 0o644}
		if strings.HasPrefix(content, "#!") {
			fsys[name].Mode = 0o755
		}
	}
	return fsys
}

// workflow returns a GitHub workflow with a step for each command.
func workflow(commands ...string) string {
	text := "on: [push]\njobs:\n  check:\n    steps:\n"
	for _, command := range commands {
		text += "      - run: " + strconv.Quote(command) + "\n"
	}
	return text
}

const ci = ".github/workflows/ci.yml"

// extras is what a tree gives besides its build and tests.
type extras struct {
	name  string
	files files
	// gates are each "name: command", and leftOut is the What of each entry.
	gates, leftOut []string
}

func checkExtras(t *testing.T, cases []extras) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			project, _ := ecosystem.Find(mapFS(tc.files))
			gates := immutable.Map(project.Optional, func(c config.Check) string { return c.Name + ": " + c.Command })
			if diff := cmp.Diff(tc.gates, immutable.OrNil(gates)); diff != "" {
				t.Errorf("gates (-want +got):\n%s", diff)
			}
			left := immutable.Map(project.LeftOut, func(out ecosystem.LeftOut) string { return out.What })
			if diff := cmp.Diff(tc.leftOut, immutable.OrNil(left)); diff != "" {
				t.Errorf("left out (-want +got):\n%s", diff)
			}
		})
	}
}

func checkDetections(t *testing.T, cases []detection) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			project, found := ecosystem.Find(mapFS(tc.files))
			build, _ := project.Checks.Named("build")
			test, _ := project.Checks.Named(config.TestCheck)
			got := summary{project.Name, project.Setup, build.Command, test.Command, strings.Join(project.Keep, " ")}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Fatalf("project (-want +got):\n%s", diff)
			}
			if found != (tc.want != summary{}) {
				t.Fatalf("found = %t", found)
			}
			if found && (project.Checks[len(project.Checks)-1] != test || len(project.Tests) == 0) {
				t.Errorf("want the test check last, and test globs: %+v", project)
			}
		})
	}
}

func TestTools(t *testing.T) {
	for want, tree := range map[string]files{
		"go node pnpm": {"go.mod": "", "a.go": "", "web/package.json": jest, "web/pnpm-lock.yaml": ""},
		"bun":          {"package.json": jest, "bun.lock": ""},
		"uv":           {"pyproject.toml": "", "uv.lock": ""},
		"java":         {"build.gradle": "", "gradlew": "#!", "gradle/wrapper/gradle-wrapper.jar": ""},
		"cargo":        {"Cargo.toml": "", "examples/web/package.json": jest},
	} {
		if project, _ := ecosystem.Find(mapFS(tree)); strings.Join(project.Tools, " ") != want {
			t.Errorf("tools = %q, want %s", project.Tools, want)
		}
	}
}
