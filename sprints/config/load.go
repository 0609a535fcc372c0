// Package config reads and checks the configuration, and knows on which line of
// which file each key was set.
package config

import (
	"fmt"
	"reflect"

	"github.com/scrum-cli/scrum/sprints/phases"
)

// File is a configuration file's name, for errors, and its content.
type File struct {
	Name string
	Data []byte
}

// Parse is Load for one document. An error is one sentence that starts with
// the line at fault.
func Parse(data []byte) (Config, error) {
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
// [*format.NewerError].
func Load(files ...File) (Config, Origins, error) {
	c, origins := defaults(), Origins{}
	for _, file := range files {
		if err := overlay(&c, origins, file); err != nil {
			return Config{}, nil, blame(file.Name, err)
		}
	}
	settleFleet(&c, origins)
	if trust, err := phases.ParseTrust(string(c.Trust)); err == nil {
		c.Trust = trust
	}
	if _, set := origins["max_jobs"]; !set {
		c.MaxJobs = max(2*c.Parallel, minDefaultJobs)
	} else if _, set := origins["max_checks"]; !set {
		c.MaxChecks = c.MaxJobs
	}
	if _, set := origins["land"]; !set && c.Record == RecordOnBranch {
		c.Land = LandMerge
	}
	_, c.Proof.MutantsSet = origins["proof.mutants"]
	if f := firstFault(c, origins); f != nil {
		origin := origins.of(f.key)
		return Config{}, nil, blame(origin.File, at(origin.Line, "%s", f.sentence))
	}
	return c, origins, nil
}

func overlay(c *Config, origins Origins, file File) error {
	text, err := readText(file.Data)
	if err != nil {
		return err
	}
	root, err := document(text)
	if err != nil {
		return err
	}
	if err := takeFormat(root); err != nil {
		return err
	}
	var alone Config
	if err := newDecoder(file.Name, text, Origins{}).decode(root, reflect.ValueOf(&alone).Elem(), ""); err != nil {
		return err
	}
	if alone.Agent != "" {
		forgetRoutes(c, origins)
	}
	return newDecoder(file.Name, text, origins).decode(root, reflect.ValueOf(c).Elem(), "")
}

// routeKeys are the settings that say where code is sent.
var routeKeys = []string{"agent", "model", "effort", "roles", "specialists", "fallback", "escalate"}

func forgetRoutes(c *Config, origins Origins) {
	_, fields := fieldsOf(reflect.ValueOf(c).Elem())
	for _, key := range routeKeys {
		fields[key].SetZero()
		origins.forget(key)
		delete(origins, key)
	}
}

// blame puts the file's name before an error that starts with a line.
func blame(file string, err error) error {
	if file == "" {
		return err
	}
	return fmt.Errorf("%s: %w", file, err)
}

// at returns an error that starts with its line.
func at(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", max(line, 1), fmt.Sprintf(format, args...))
}
