package testreport

import (
	"testing"
)

func TestPartial(t *testing.T) {
	const whole = "ok 1 - a\nnot ok 2 - b\n1..2\n"
	dir := t.TempDir()
	write(t, dir, "Makefile", "test: unit\n\tsh first.sh\n\n\t@sh last.sh\n# The unit tests.\nunit:\n\tsh unit.sh\n")
	write(t, dir, "web/package.json", `{"scripts": {"test": "node --test", "posttest": "tsd"}}`)
	for _, c := range []struct {
		command, log string
		partial      bool
	}{
		{"sh check.sh", whole, false},
		{"cd tests && npm run build && npm run typecheck && node --test", whole, false},
		{"npm test", "> kiosk@1.0.0 test\n> tsc && node --test\n" + whole, false},
		{"npm test", "> kiosk@1.0.0 test\n> node --test && tsd\n" + whole, true},
		{"go test ./... && npm test", whole, true},
		{"eslint test && node --check test/a.test.js && tsc -p tsconfig.test.json && node --test", whole, false},
		{"make test", whole + "make: *** [Makefile:4: test] Error 1\n", false},
		{"make test", whole + "make: *** [Makefile:2: test] Error 1\n", true},
		{"make test", whole + "make: *** [Makefile:7: unit] Error 1\n", true},
		{"make test", whole + "make: *** [test] Error 1\n", true},
		{"cd web && npm test", whole, true},
		{"pnpm -r test", whole, true},
		{"npm test", "> run-s test:*\n" + whole, true},
		{"coverage run -m pytest && coverage report", whole, true},
		{"npm test", "> cross-env CI=1 nyc mocha && tsd\n", true},
		{"pnpm test", `$ pnpm run "/^test:.*/"` + "\n", true},
		{"pytest; mypy", whole, true},
		{"go test -failfast ./...", whole, true},
		{"sh check.sh", "ok 1 - a\nnot ok 2 - b\n", true},
		{"sh check.sh", "1..3\nok 1 - a\nnot ok 2 - b\n", true},
		{"sh check.sh", whole + "Bail out! no database\n", true},
		{"npm test", whole + "ERROR: Coverage for lines (50%) does not meet global threshold (90%)\n", true},
		{"pytest", ">       assert test_it(); x\n", false},
		{"pytest -x", "!!!!! stopping after 1 failures !!!!!\n", true},
	} {
		if report := reportOf(t, Run{Command: c.command, Root: dir}, c.log); report.Partial != c.partial {
			t.Errorf("%s, printing %q: Partial is %v", c.command, c.log, report.Partial)
		}
	}
}
