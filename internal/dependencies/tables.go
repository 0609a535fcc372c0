package dependencies

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// table is a JSON object or a TOML table. A value of the wrong type reads as empty.
type table map[string]any

func (t table) table(keys ...string) table {
	for _, key := range keys {
		t, _ = t[key].(map[string]any)
	}
	return t
}

func (t table) text(key string) string {
	text, _ := t[key].(string)
	return text
}

// packages reads a table from names to versions, or to tables that have a version or a source.
func (t table) packages(group string) []Dependency {
	var found []Dependency
	for name := range t {
		details := t.table(name)
		version := cmp.Or(t.text(name), details.text("version"), details.text("git"), details.text("path"))
		found = append(found, Dependency{Name: cmp.Or(details.text("package"), name), Version: version, Group: group})
	}
	return found
}

// jsonGroups has the keys of npm and of Composer.
var jsonGroups = map[string]string{
	"dependencies": "", "devDependencies": "dev", "peerDependencies": "peer", "optionalDependencies": "optional",
	"require": "", "require-dev": "dev",
}

func parseJSON(content []byte) ([]Dependency, error) {
	var manifest table
	err := json.Unmarshal(content, &manifest)
	var found []Dependency
	for key, group := range jsonGroups {
		found = append(found, manifest.table(key).packages(group)...)
	}
	return found, err
}

func parseCargo(content []byte) ([]Dependency, error) {
	var manifest table
	err := toml.Unmarshal(content, &manifest)
	owners := []table{manifest, manifest.table("workspace")}
	for target := range manifest.table("target") {
		owners = append(owners, manifest.table("target", target))
	}
	var found []Dependency
	for _, owner := range owners {
		for _, prefix := range []string{"", "dev-", "build-"} {
			found = append(found, owner.table(prefix+"dependencies").packages(strings.TrimSuffix(prefix, "-"))...)
		}
	}
	return found, err
}
