package ecosystem

import (
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"
)

type deno struct{}

var (
	denoFiles = []string{"deno.json", "deno.jsonc"}

	denoLinters = []linter{
		{kind: formatGate, tool: "deno fmt", args: "--check", tables: []string{`deno.json:"fmt"`, `deno.jsonc:"fmt"`}, checkFlags: []string{"--check"}},
		{kind: lintGate, tool: "deno lint", tables: []string{`deno.json:"lint"`, `deno.jsonc:"lint"`}},
		{kind: typeGate, tool: "deno check", args: "."},
	}
)

func (deno) conventions() conventions {
	return conventions{
		markers:   denoFiles,
		isPart:    func(t *tree) bool { return t.outer != nil && t.outer.mentions(`"workspace"`, denoFiles...) },
		manifests: []string{"deno.{json,jsonc,lock}"},
		tests:     union(testDirs, []string{"**/{test,*_test,*.test}.{ts,tsx,mts,js,jsx,mjs}", "**/{__tests__,__snapshots__}/**"}),
		testFile:  scriptTestFile,
		runners:   []string{"deno test"},
		linters:   denoLinters,
	}
}

// denoTask returns the command of a task, or "".
func denoTask(t *tree, name string) string {
	var config struct{ Tasks map[string]any }
	plain, _ := hujson.Standardize([]byte(t.read(t.first(denoFiles...))))
	_ = json.Unmarshal(plain, &config)
	if task, ok := config.Tasks[name].(map[string]any); ok {
		return scriptText(task["command"])
	}
	return scriptText(config.Tasks[name])
}

func (deno) detect(t *tree) toolchain {
	// Beside a test script for Node, the file is there to publish the package.
	if !t.has(denoFiles...) || !isNoop(readPackage(t).Scripts["test"]) && denoTask(t, "test") == "" {
		return toolchain{}
	}
	found := toolchain{confidence: declared, name: "Deno", test: "deno test --allow-all", tools: []string{"deno"}}
	if task := denoTask(t, "test"); !isNoop(task) && !slices.ContainsFunc(t.commandsOf(task), call.watches) {
		found.confidence, found.test = scripted, "deno task test"
	}
	if t.hasAny(scriptTestFile()) {
		found.confidence, found.gates = native, t.lint(denoLinters, "")
	}
	return found
}

func (deno) unwrap(t *tree, args []string) ([]call, bool) {
	if !(call{args: args}).is("deno task") || len(args) < 3 {
		return nil, false
	}
	task := denoTask(t, args[2])
	return t.calls(task), task != ""
}
