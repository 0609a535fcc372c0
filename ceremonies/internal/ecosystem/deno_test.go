package ecosystem_test

import "testing"

func TestDeno(t *testing.T) {
	checkDetections(t, []detection{
		{"no task", files{"deno.json": "{}", "a_test.ts": ""}, summary{Name: "Deno", Test: "deno test --allow-all"}},
		{"task", files{"deno.jsonc": "{// why\n\"tasks\": {\"test\": {\"command\": \"deno test -R\"},}}"}, summary{Name: "Deno", Test: "deno task test"}},
		{"task watches", files{"deno.json": `{"tasks": {"test": "deno test --watch"}}`}, summary{Name: "Deno", Test: "deno test --allow-all"}},
		{"only to publish", files{"deno.json": "{}", "package.json": jest, "a.test.ts": ""}, summary{
			Name: "Node (npm)", Setup: npmInstall, Test: "CI=true npm test", Keep: "node_modules",
		}},
	})
	checkExtras(t, []extras{
		{name: "gates", files: files{"deno.json": `{"lint": {}}`, "a_test.ts": "", ci: workflow("deno fmt --check")}, gates: []string{
			"format: deno fmt --check", "lint: deno lint",
		}},
	})
}
