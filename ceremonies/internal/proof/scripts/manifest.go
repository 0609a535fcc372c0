package scripts

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/scrum-cli/scrum/internal/text"
)

const (
	packageJSON = "package.json"
	setupCfg    = "setup.cfg"
)

// runnerKeys are the members of package.json that configure a check.
var runnerKeys = []string{"jest", "mocha", "ava", "tap", "nyc", "c8", "eslintConfig", "eslintIgnore"}

// runnerTables are the keys that configure a check, by TOML manifest.
var runnerTables = map[string][]string{
	"pyproject.toml": {"tool.pytest", "tool.coverage", "tool.tox", "tool.ruff", "tool.mypy", "tool.pyright", "tool.poe", "tool.pdm.scripts"},
	"Cargo.toml":     {"test", "lints", "workspace.lints"},
}

// runnerSection matches the headings of setup.cfg that configure a check.
var runnerSection = regexp.MustCompile(`^\[(tool:pytest|coverage:|flake8|mypy)`)

// IsManifest reports whether only a part of the file is a check script, and
// the rest, such as its dependencies, belongs to the product.
func IsManifest(file string) bool {
	name := path.Base(file)
	return (name == packageJSON || name == setupCfg || runnerTables[name] != nil) && !foreign.MatchString(file)
}

// Graft returns the manifest onto, with the script entries and the runner
// configuration of from. Where the two agree on what the checks use, it returns
// onto byte for byte.
func (s Set) Graft(file string, onto, from []byte) []byte {
	name := path.Base(file)
	if keys := runnerTables[name]; keys != nil {
		return graftTOML(onto, from, keys)
	}
	if name == setupCfg {
		return graftINI(onto, from)
	}
	if len(from) == 0 {
		return onto // a new package's scripts replace none
	}
	if !maps.Equal(s.reached(onto), s.reached(from)) {
		onto = graftMember(onto, from, "scripts")
	}
	for _, key := range runnerKeys {
		onto = graftMember(onto, from, key)
	}
	return onto
}

var placeholder = regexp.MustCompile(`^(echo [^;&|]*&& )?exit 1$`)

// Blank reports whether a package.json has no entry for the checks yet, or
// only the one that npm init writes, which checks nothing and always fails.
func (s Set) Blank(file string, manifest []byte) bool {
	for _, command := range s.reached(manifest) {
		if !placeholder.MatchString(command) {
			return false
		}
	}
	return path.Base(file) == packageJSON && len(s.entries) > 0
}

// reached returns the entries of a package.json that the checks run.
func (s Set) reached(manifest []byte) map[string]string {
	var entries map[string]string
	for _, m := range members(manifest) {
		if m.name == "scripts" && json.Unmarshal(m.value, &entries) != nil {
			return nil
		}
	}
	maps.DeleteFunc(entries, func(name, _ string) bool {
		hooked := strings.TrimPrefix(strings.TrimPrefix(name, "pre"), "post")
		for pattern := range s.entries {
			if ok, _ := path.Match(pattern, name); ok || pattern == hooked {
				return false
			}
		}
		return true
	})
	return entries
}

// graftMember splices text, because encoding the object anew would reorder
// its members, and the order of "exports" has a meaning.
func graftMember(onto, from []byte, key string) []byte {
	own, theirs := members(onto), members(from)
	isKey := func(m member) bool { return m.name == key }
	at, fromAt := slices.IndexFunc(own, isKey), slices.IndexFunc(theirs, isKey)
	switch {
	case len(own) == 0, at < 0 && fromAt < 0:
		return onto
	case at < 0:
		end := own[len(own)-1].end
		return slices.Concat(onto[:end], []byte(",\n  \""+key+`": `), theirs[fromAt].value, onto[end:])
	case fromAt >= 0:
		end := own[at].end
		return slices.Concat(onto[:end-len(own[at].value)], theirs[fromAt].value, onto[end:])
	case at > 0:
		return slices.Concat(onto[:own[at-1].end], onto[own[at].end:])
	default:
		rest := bytes.TrimPrefix(bytes.TrimSpace(onto[own[0].end:]), []byte(","))
		return slices.Concat([]byte("{"), rest, []byte("\n"))
	}
}

// member is a top-level member of a JSON object, and where its value ends.
type member struct {
	name  string
	value json.RawMessage
	end   int
}

// members returns as many as can be read.
func members(object []byte) []member {
	body := bytes.TrimPrefix(object, []byte("\ufeff"))
	decoder := json.NewDecoder(bytes.NewReader(body))
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return nil
	}
	var all []member
	for decoder.More() {
		var m member
		token, err := decoder.Token()
		if err != nil || decoder.Decode(&m.value) != nil {
			break
		}
		m.name, _ = token.(string)
		m.end = len(object) - len(body) + int(decoder.InputOffset())
		all = append(all, m)
	}
	return all
}

// graftTOML encodes the manifest anew, without its comments. If onto cannot be
// read, nothing shows that its settings are unchanged, so all of from goes back.
func graftTOML(onto, from []byte, keys []string) []byte {
	own, theirs := map[string]any{}, map[string]any{}
	if toml.Unmarshal([]byte(text.Decode(from)), &theirs) != nil {
		return onto
	}
	if toml.Unmarshal([]byte(text.Decode(onto)), &own) != nil {
		return from
	}
	changed := false
	for _, key := range keys {
		changed = graftKey(own, theirs, key) || changed
	}
	if !changed {
		return onto
	}
	grafted, _ := toml.Marshal(own) // What was decoded can be encoded.
	return grafted
}

// graftKey gives a dotted key the value that it has in from, and reports whether that is a change.
func graftKey(onto, from map[string]any, key string) bool {
	name, rest, dotted := strings.Cut(key, ".")
	if !dotted {
		return graftFamily(onto, from, name)
	}
	own, theirs := tableAt(onto, name), tableAt(from, name)
	if !graftKey(own, theirs, rest) {
		return false
	}
	onto[name] = own
	return true
}

// graftFamily grafts a tool's key and those of its plugins, such as pytest-enabler.
func graftFamily(onto, from map[string]any, tool string) (changed bool) {
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(onto)), maps.Keys(from)) {
		if strings.HasPrefix(name+"-", tool+"-") && !reflect.DeepEqual(onto[name], from[name]) {
			onto[name] = from[name] // A nil is not encoded.
			changed = true
		}
	}
	return changed
}

func tableAt(parent map[string]any, name string) map[string]any {
	if table, ok := parent[name].(map[string]any); ok {
		return table
	}
	return map[string]any{}
}

func graftINI(onto, from []byte) []byte {
	rest, own := cutSections(onto)
	_, theirs := cutSections(from)
	if slices.Equal(strings.Fields(own), strings.Fields(theirs)) {
		return onto
	}
	return []byte(strings.TrimRight(rest, "\r\n") + "\n\n" + theirs)
}

var anyHeading = regexp.MustCompile(`^\[[\w .:*,-]+\]\s*(#.*)?$`)

// cutSections splits setup.cfg into the sections that configure a check, and the rest.
func cutSections(manifest []byte) (rest, cut string) {
	var kept, taken strings.Builder
	into := &kept
	for line := range strings.Lines(text.Decode(manifest)) {
		if heading := strings.TrimSpace(line); runnerSection.MatchString(heading) {
			into = &taken
		} else if anyHeading.MatchString(heading) {
			into = &kept
		}
		into.WriteString(line)
	}
	return kept.String(), taken.String()
}
