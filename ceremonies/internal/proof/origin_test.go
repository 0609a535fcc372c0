package proof

import (
	"strings"
	"testing"
)

var sources = map[string]struct{ frame, test, shared string }{
	"Go":     {"package calc\n\nimport (\n\t\"os\"\n)\n\n// A comment.\n", "func adds(t *testing.T) {\n\tif x {\n\n\t}\n}\n", "var cases = 1\n"},
	"Python": {"import os\n\nclass TestCalc:\n", "    @mark([\n        1,\n    ])\n    def adds(self):\n        pass\n", "CASES = 1\n"},
	"Node":   {"const a = require('a');\ndescribe('calc', () => {\n", "  it('adds', () => {\n    x();\n  });\n", "beforeEach(reset);\n"},
	"Java":   {"class CalcTest {\n", "  @Test\n  void adds()\n  {\n    x();\n  }\n", "static int cases;\n"},
	"Ruby":   {"require 'calc'\n", "it \"adds\" do\n  x\nend\n", "CASES = 1\n"},
	"shell":  {"#!/bin/sh\n", "adds() {\n\tx\n}\n", "cases=1\n"},
}

func TestSplitSource(t *testing.T) {
	for language, s := range sources {
		got := splitSource(s.frame+s.test+"\n"+s.shared, func(name string) bool { return name == "adds" })
		if len(got.tests) != 1 || joinTexts(got.tests["adds"]) != s.test || got.rest != s.shared {
			t.Errorf("%s: got %q", language, got)
		}
	}
}

func FuzzSplitSource(f *testing.F) {
	for _, s := range sources {
		f.Add(s.frame + s.test + s.shared)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for name, lines := range splitSource(text, func(string) bool { return true }).tests {
			if !strings.Contains(unescape.Replace(joinTexts(lines)), name) && !strings.Contains(joinTexts(lines), `\`) {
				t.Errorf("the test %q has the lines %q", name, lines)
			}
		}
	})
}
