// Command trim cuts GitHub's OpenAPI description, read from stdin, down to the
// operations that the fake serves and what they refer to, without prose.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/fakehub"
)

// node is any JSON object.
type node = map[string]any

type description struct {
	OpenAPI    string          `json:"openapi"`
	Info       node            `json:"info"`
	Paths      map[string]node `json:"paths"`
	Components map[string]node `json:"components"`
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var whole description
	if err := json.NewDecoder(os.Stdin).Decode(&whole); err != nil {
		return fmt.Errorf("read the description: %w", err)
	}
	kept := description{OpenAPI: whole.OpenAPI, Info: whole.Info, Paths: map[string]node{}, Components: map[string]node{}}
	for _, route := range fakehub.Routes() {
		method, path, _ := strings.Cut(route, " ")
		method = strings.ToLower(method)
		operation := whole.Paths[path][method]
		if operation == nil {
			return fmt.Errorf("GitHub has no operation %s", route)
		}
		put(kept.Paths, path, method, operation)
		kept.keep(whole, operation, "")
	}
	return json.NewEncoder(os.Stdout).Encode(kept)
}

func put(sections map[string]node, section, name string, value any) {
	if sections[section] == nil {
		sections[section] = node{}
	}
	sections[section][name] = value
}

var prose = []string{"description", "summary", "title", "example", "examples", "externalDocs", "tags"}

// keep strips the value, which is under that key, and copies in what it refers to.
func (d description) keep(whole description, value any, key string) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			d.keep(whole, element, "")
		}
	case node:
		for name, child := range value {
			switch {
			case key == "properties": // Here "title" is a field's name.
				d.keep(whole, child, "")
			case slices.Contains(prose, name) || strings.HasPrefix(name, "x-"):
				delete(value, name)
			default:
				d.keep(whole, child, name)
			}
		}
	case string:
		section, name, _ := strings.Cut(strings.TrimPrefix(value, "#/components/"), "/")
		if key == "$ref" && d.Components[section][name] == nil {
			put(d.Components, section, name, whole.Components[section][name])
			d.keep(whole, whole.Components[section][name], "")
		}
	}
}
