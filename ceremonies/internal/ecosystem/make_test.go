package ecosystem_test

import "testing"

func TestMake(t *testing.T) {
	makefile := func(text string) files { return files{"Makefile": text} }
	runs := func(test string) summary { return summary{Name: "Make", Test: test} }
	checkDetections(t, []detection{
		{"with a build", makefile("all: app\ntest: app ## Run tests\n\t./t\n"), summary{Name: "Make", Build: "make all", Test: "make test"}},
		{"check", files{"GNUmakefile": "check:\r\n\r\n# why\r\n\t@./t\r\n"}, runs("make check")},
		{"one of several targets", makefile("check \\\n test:: ; ./t"), runs("make test")},
		{"only prerequisites", makefile("test: unit e2e\n"), runs("make test")},
		{"folder of that name", files{"Makefile": "test:\n\t./t\n", "test/a.sh": ""}, runs("make -B test")},
		{"phony", files{"Makefile": ".PHONY: a test\ntest:\n\t./t\n", "test/a.sh": ""}, runs("make test")},
		{"program of that name", makefile("test: test.c\n\tcc -o $@ $<\ncheck: test\n\t./test\n"), runs("make check")},
		{"links and runs", makefile("test: test.c\n\tcc -o test $<\n\t./test\n"), runs("make test")},
		{"only declared", makefile(".PHONY: test\nall:\n\tcc a.c\n"), summary{}},
		{"only a message", makefile("test:\n\t@echo \"none; yet\"\nall:\n\tcc a.c\n"), summary{}},
		{"a message and a comment", makefile("test:\n\t@# Later; maybe.\n\t-@echo $(NAME) has none\n"), summary{}},
		{"a loop", makefile("test:\n\t@echo go\n\tfor t in $$(ls t); do $$t; done\n"), runs("make test")},
		{"a variable runs", makefile("test:\n\t$(PYTEST)\n"), runs("make test")},
		{"variables", makefile("test := 1\ncheck: V=1\ntests ::= 2\n"), summary{}},
		{"another target", makefile("test-e2e:\n\t./t\n# test: a\n"), summary{}},
	})
}

func TestMakeGates(t *testing.T) {
	checkExtras(t, []extras{
		{name: "checks", files: files{"Makefile": "test:\n\t./t\nlint:\n\tshellcheck t\n"}, gates: []string{"lint: make lint"}},
		{name: "is a part of the tests", files: files{"Makefile": "test: lint\n\t./t\nlint:\n\tshellcheck t\n"}},
		{name: "rewrites", files: files{"Makefile": "test:\n\t./t\nlint: fmt\nfmt:\n\tblack .\n"}, leftOut: []string{"make lint"}},
		{name: "tests something else", files: files{"go.mod": "", "a.go": "", "Makefile": "test:\n\tbats test\n"}, leftOut: []string{"make test"}},
	})
}
