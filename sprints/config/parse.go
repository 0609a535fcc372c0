// Package config reads and checks the configuration.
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
		Review:      sprints.FullReview,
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
		Sandbox: sprints.SandboxAuto,
	}
}

// File is a configuration file's name, for errors, and its content.
type File struct {
	Name string
	Data []byte
}

// Parse is Load for one document. An error is one sentence that starts with
// the line at fault.
func Parse(data []byte) (sprints.Config, error) {
	c, _, err := Load(File{Data: data})
	return c, err
}

// Load returns the defaults with what each YAML or JSON document sets over
// them, in order. A key without a value keeps what it had. A list, the checks
// and an entry such as agents.deep are replaced whole. Agent, Checks, Tests and
// the setup have no default, since they are detected.
//
// A file that sets agent takes no route from the files before it, so that a
// fallback meant for other projects never sends this one's code elsewhere.
//
// An error names the file and the line. That for a file of a newer format is a
// [*sprints.NewerFormatError].
func Load(files ...File) (sprints.Config, Origins, error) {
	c, origins := defaults(), Origins{}
	c.Fleet = sprints.DefaultFleet()
	for _, file := range files {
		if err := overlay(&c, origins, file); err != nil {
			return sprints.Config{}, nil, blame(file.Name, err)
		}
	}
	settleFleet(&c, origins)
	if trust, err := sprints.ParseTrust(string(c.Trust)); err == nil {
		c.Trust = trust
	}
	if _, set := origins["max_jobs"]; !set {
		c.MaxJobs = max(2*c.Parallel, minDefaultJobs)
	}
	if f := firstFault(c, origins); f != nil {
		origin := origins.of(f.key)
		return sprints.Config{}, nil, blame(origin.File, at(origin.Line, "%s", f.sentence))
	}
	return c, origins, nil
}

func overlay(c *sprints.Config, origins Origins, file File) error {
	if len(file.Data) > sprints.MaxConfig {
		return fmt.Errorf("the configuration is over the limit of %d KiB: move long commands into scripts", sprints.MaxConfig>>10)
	}
	decoded, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), file.Data)
	text := string(decoded)
	if err != nil {
		return at(strings.Count(text, "\n")+1, "this is not UTF-8 text: save the file as UTF-8")
	}
	text = lineEnds.Replace(text)
	text = pastedSpaces.ReplaceAllStringFunc(text, func(spaces string) string { return strings.ReplaceAll(spaces, "\u00a0", " ") })
	root, err := document(text)
	if err != nil {
		return err
	}
	if err := takeFormat(root); err != nil {
		return err
	}
	var alone sprints.Config
	if err := newDecoder(file.Name, text, Origins{}).decode(root, reflect.ValueOf(&alone).Elem(), ""); err != nil {
		return err
	}
	if alone.Agent != "" {
		forgetRoutes(c, origins)
	}
	return newDecoder(file.Name, text, origins).decode(root, reflect.ValueOf(c).Elem(), "")
}

func forgetRoutes(c *sprints.Config, origins Origins) {
	_, fields := fieldsOf(reflect.ValueOf(c).Elem())
	for _, key := range routeKeys {
		fields[key].SetZero()
		origins.forget(key)
		delete(origins, key)
	}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// pastedSpaces matches the places where a no-break space, as copied from a web
// page, stands for YAML's own: around a line's key, and at its end.
var pastedSpaces = regexp.MustCompile(`(?m)^[ \x{a0}-]*(?:[\w-]+:[ \x{a0}]+)?|[ \x{a0}]+$`)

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
