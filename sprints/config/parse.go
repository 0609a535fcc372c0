// Package config reads and checks a repository's configuration.
package config

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"github.com/scrum-cli/scrum/sprints"
)

const minDefaultJobs = 8

func defaults() sprints.Config {
	return sprints.Config{
		Proof:       sprints.ProofConfig{Mutants: 3, Time: sprints.Duration(5 * time.Minute)},
		Parallel:    4,
		MaxAttempts: 5,
		Budget:      sprints.Budget{USD: 20, Tokens: 5_000_000},
		Timeouts: sprints.Timeouts{
			Agent: sprints.Duration(45 * time.Minute),
			Idle:  sprints.Duration(10 * time.Minute),
			Check: sprints.Duration(20 * time.Minute),
			Phase: sprints.Duration(4 * time.Hour),
		},
		PR: sprints.PullConfig{
			Remote: "origin", Checks: sprints.LocalChecks, MaxRounds: 5,
			Poll: sprints.Duration(30 * time.Second), Grace: sprints.Duration(2 * time.Minute), Wait: sprints.Duration(12 * time.Hour),
		},
		Trust:   sprints.FullTrust,
		Sandbox: sprints.SandboxAuto,
	}
}

// Parse returns the defaults with what a YAML or JSON document sets over them.
// A key without a value keeps its default. Agent, Checks, Tests and the setup
// have none, since they are detected. An error is one sentence that starts
// with the line at fault, and does not name the file.
func Parse(data []byte) (sprints.Config, error) {
	if len(data) > sprints.MaxConfig {
		return sprints.Config{}, fmt.Errorf("the configuration is over the limit of %d KiB: move long commands into scripts", sprints.MaxConfig>>10)
	}
	decoded, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	text := string(decoded)
	if err != nil {
		return sprints.Config{}, at(strings.Count(text, "\n")+1, "this is not UTF-8 text: save the file as UTF-8")
	}
	text = pastedSpaces.ReplaceAllStringFunc(text, func(spaces string) string { return strings.ReplaceAll(spaces, "\u00a0", " ") })
	root, err := document(text)
	if err != nil {
		return sprints.Config{}, err
	}
	c, d := defaults(), newDecoder(text)
	if err := d.decode(root, reflect.ValueOf(&c).Elem(), ""); err != nil {
		return sprints.Config{}, err
	}
	if _, set := d.lines["max_jobs"]; !set {
		c.MaxJobs = max(2*c.Parallel, minDefaultJobs)
	}
	if f := firstFault(c); f != nil {
		return sprints.Config{}, at(d.lines[f.key], "%s", f.sentence)
	}
	return c, nil
}

// pastedSpaces matches the places where a no-break space, as copied from a web
// page, stands for YAML's own: around a line's key, and at its end.
var pastedSpaces = regexp.MustCompile(`(?m)^[ \x{a0}-]*(?:[\w-]+:[ \x{a0}]+)?|[ \x{a0}]+\r?$`)

func document(text string) (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag}
	stream := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		switch err := stream.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainSyntax(err, text)
		case isNull(doc.Content[0]):
		case !isNull(root):
			return nil, at(doc.Line, `a second document starts here: remove the "---" and keep all settings in one`)
		default:
			root = doc.Content[0]
		}
	}
}

func at(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", max(line, 1), fmt.Sprintf(format, args...))
}
