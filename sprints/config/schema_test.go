package config

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
)

const schemaFile = "../../docs/config.schema.json"

var update = flag.Bool("update", false, "rewrite docs/config.schema.json")

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSchemaFollowsTheTypes(t *testing.T) {
	built, err := json.MarshalIndent(buildSchema(t), "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	want := regexp.MustCompile(`"type": \[\s+("\w+")\s+\]`).ReplaceAllString(string(built), `"type": $1`) + "\n"
	if *update {
		if err := os.WriteFile(schemaFile, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(readFile(t, schemaFile), want); diff != "" {
		t.Errorf("the schema is out of date: run go test ./sprints/config -update (-file +types):\n%s", diff)
	}
}

// compileSchema returns a function that holds a YAML document to the committed schema.
func compileSchema(t *testing.T) func(text string) error {
	t.Helper()
	compiled, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		return compiled.Validate(document)
	}
}

var yamlBlock = regexp.MustCompile("(?ms)^ *```yaml\n(.*?)^ *```")

func TestSchemaAcceptsTheManualsConfigurations(t *testing.T) {
	validate := compileSchema(t)
	pages, _ := filepath.Glob("../../docs/*.md")
	seen := 0
	for _, page := range append(pages, "../../README.md") {
		for _, block := range yamlBlock.FindAllStringSubmatch(readFile(t, page), -1) {
			if isWorkflow := strings.Contains(block[1], "runs-on:"); isWorkflow {
				continue
			}
			seen++
			if err := validate(block[1]); err != nil {
				t.Errorf("%s: %v, in:\n%s", page, err, block[1])
			}
			if _, err := Parse([]byte(block[1])); err != nil {
				t.Errorf("%s: %v, in:\n%s", page, err, block[1])
			}
		}
	}
	if seen == 0 {
		t.Error("the manual has no configuration to try")
	}
}

func TestSchemaAndParserAgree(t *testing.T) {
	valid := map[string]bool{
		readFile(t, "testdata/full.yaml"): true,

		"":                          true,
		"format: 1\nworkspace:\n":   true,
		"fallback: codex":           true,
		"timeouts: {idle: 1h 30m}":  true,
		"checks: {test: true}":      true,
		"gates: {M2: {phases: do}}": true,
		"gates: {M2: }":             true,
		"agents: {a: {cli: codex, env: {PORT: 80}}}":  true,
		"fleet: {address: 'a:1', queues: {panel: b}}": true,

		"squadrons: 2":                            false,
		"budget: {dollars: 2}":                    false,
		"agents: {a: {cli: codex, x: y}}":         false,
		"roles: {auditor: codex}":                 false,
		"roles: {critic: {modell: opus}}":         false,
		"fleet: {address: 'a:1', queues: {x: b}}": false,
		"parallel: many":                          false,
		"parallel: 2.5":                           false,
		"budget: 5":                               false,
		"tests: {a: b}":                           false,
		"checks: [make]":                          false,
		"checks: {build: make, lint: off}":        true,
		"timeouts: {idle: 10}":                    false,
		"timeouts: {idle: soon}":                  false,
		"agents: {a: {command: run it}}":          false,
		"agents: {a: {cli: vim}}":                 false,
		"prices: {a: {input: 1}}":                 false,
		"gates: {M2: {phases: [prd]}}":            false,
		"gates: {M2: {hold: 3}}":                  false,
		"review: quick":                           false,
		"sandbox: false":                          false,
		"trust: L5":                               false,
		"format: 2":                               false,
	}
	for key, bounds := range ranges {
		for _, edge := range []struct {
			bound           *int
			inside, outside int
		}{{bounds.Minimum, 0, -1}, {bounds.Maximum, 0, 1}, {bounds.Above, 1, 0}} {
			if edge.bound != nil {
				valid[setting(key, *edge.bound+edge.inside)], valid[setting(key, *edge.bound+edge.outside)] = true, false
			}
		}
	}
	validate := compileSchema(t)
	for text, want := range valid {
		if _, err := Parse([]byte(text)); (err == nil) != want {
			t.Errorf("the parser on %q: %v, want valid to be %t", text, err, want)
		}
		if err := validate(text); (err == nil) != want {
			t.Errorf("the schema on %q: %v, want valid to be %t", text, err, want)
		}
	}
}

// setting returns a document that sets one number, and whatever else that needs.
func setting(key string, n int) string {
	if price, ok := strings.CutPrefix(key, "prices.*."); ok {
		prices, _ := json.Marshal(map[string]int{"input": 1, "output": 1, price: n})
		return fmt.Sprintf("prices: {a: %s}", prices)
	}
	switch section, name, nested := strings.Cut(key, "."); {
	case section == "fleet":
		return fmt.Sprintf("fleet: {address: 'a:1', %s: %d}", name, n)
	case nested:
		return fmt.Sprintf("%s: {%s: %d}", section, name, n)
	default:
		return fmt.Sprintf("%s: %d", key, n)
	}
}
