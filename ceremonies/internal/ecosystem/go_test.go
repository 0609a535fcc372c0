package ecosystem_test

import "testing"

func goProject(packages string) summary {
	return summary{Name: "Go", Build: "go build -o /dev/null " + packages, Test: "go test -count=1 " + packages}
}

func TestGo(t *testing.T) {
	const work = "go 1.22\r\n\r\nuse .\r\nuse (\r\n\t./api // why\r\n\t\"./my tools\"\r\n\t// ./old\r\n\t../outside\r\n)\r\n"
	checkDetections(t, []detection{
		{"module", files{"go.mod": "", "a.go": ""}, goProject("./...")},
		{"empty module", files{"go.mod": ""}, goProject("./...")},
		{"workspace", files{"go.work": work}, goProject("./... ./api/... './my tools/...'")},
		{"workspace with the work pattern", files{"go.work": "go 1.25.0\nuse ./a\n"}, goProject("work")},
		{"module below the root", files{"api/go.mod": "", "api/a.go": ""}, summary{
			Name: "Go", Build: "(cd api && go build -o /dev/null ./...)", Test: "(cd api && go test -count=1 ./...)",
		}},
		{"members run once", files{"go.work": "go 1.25\nuse ./a\n", "a/go.mod": "", "a/a.go": ""}, goProject("work")},
		{"workspace with a module outside", files{"go.work": "go 1.25\nuse ./a\nuse ../b\n"}, goProject("./a/...")},
		{"module that the workspace does not use", files{"go.work": "use ./a\n", "a/go.mod": "", "a/a.go": "", "b/go.mod": "", "b/b_test.go": ""}, summary{
			Name: "Go", Build: "go build -o /dev/null ./a/...", Test: "(go test -count=1 ./a/...) && (cd b && GOWORK=off go test -count=1 ./...)",
		}},
		{"module of tools", files{"go.mod": "", "a.go": "", "tools/go.mod": "", "tools/tools.go": ""}, goProject("./...")},
	})
}

func TestGoBuildTags(t *testing.T) {
	tagged := func(more files) files {
		more["go.mod"] += "\n"
		more["a.go"] = ""
		more["db_test.go"], more["unix_test.go"] = "//go:build sqlite && linux\n\npackage a\n", "//go:build !windows\n\npackage a\n"
		return more
	}
	const withService = "on: push\njobs:\n  a:\n    services: {db: {image: postgres}}\n    steps: [{run: go test -tags sqlite ./...}]\n"
	on := summary{Name: "Go", Build: "go build -o /dev/null ./...", Test: "go test -count=1 -tags sqlite ./..."}
	checkDetections(t, []detection{
		{"in CI", tagged(files{ci: workflow("go test -tags=sqlite,other ./...")}), on},
		{"in the makefile", tagged(files{"Makefile": "TAGS ?= sqlite\ntest:\n\t@go test -tags \"$(TAGS)\" ./...\n"}), on},
		{"with a service", tagged(files{ci: withService}), goProject("./...")},
		{"after a container starts", tagged(files{ci: workflow("docker compose up -d", "go test -tags sqlite ./...")}), goProject("./...")},
		{"with containers of its own", tagged(files{"go.mod": "require x/testcontainers-go v1", ci: workflow("go test -tags sqlite ./...")}), goProject("./...")},
		{"switches others off", tagged(files{"b_test.go": "//go:build !sqlite\n", ci: workflow("go test -tags sqlite ./...")}), summary{
			Name: "Go", Build: on.Build, Test: "(go test -count=1 ./...) && (" + on.Test + ")",
		}},
	})
	checkExtras(t, []extras{{name: "is named", files: tagged(files{ci: withService}), leftOut: []string{"the build tag sqlite"}}})
}

func TestGoGates(t *testing.T) {
	const listed = ` -l . 2>&1 | (! grep -Ev '(^|/)(vendor|testdata|node_modules)/')`
	const golangci = "golangci-lint run --allow-serial-runners"
	module := func(more files) files {
		more["go.mod"], more["a.go"] = "", ""
		return more
	}
	checkExtras(t, []extras{
		{name: "none is set up", files: module(files{})},
		{name: "configured", files: module(files{".golangci.yml": ""}), gates: []string{"lint: " + golangci}},
		{
			name:  "in CI",
			files: module(files{ci: workflow(`test -z "$(gofmt -s -l .)"`, "go vet -copylocks=false ./...", "go run honnef.co/go/tools/cmd/staticcheck@latest ./...")}),
			gates: []string{"format: gofmt -s" + listed, "vet: go vet -copylocks=false ./...", "lint: staticcheck ./..."},
		},
		{name: "a target that rewrites", files: module(files{"Makefile": "fmt:\n\tgofumpt -w .\n\tgo fmt ./...\n"}), gates: []string{"format: gofumpt" + listed}},
		{name: "through a script", files: module(files{ci: workflow("./check.sh"), "check.sh": "#!/bin/sh\ngo vet $PKGS\n"}), gates: []string{"vet: go vet ./..."}},
		{
			name:  "nested module",
			files: module(files{".golangci.yml": "", "x/go.mod": "", "x/x.go": ""}),
			gates: []string{"lint: " + golangci, "lint-x: (cd x && " + golangci + ")"},
		},
	})
}
