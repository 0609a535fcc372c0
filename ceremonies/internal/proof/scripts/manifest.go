package scripts

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

const packageJSON = "package.json"

// runnerKeys are the members of package.json that configure a check.
var runnerKeys = []string{"jest", "mocha", "ava", "tap", "nyc", "c8", "eslintConfig", "eslintIgnore"}

// runnerSections match the headings that configure a check, by manifest.
var runnerSections = map[string]*regexp.Regexp{
	"pyproject.toml": regexp.MustCompile(`^\[+tool\.(pytest|coverage|tox|ruff|mypy|pyright|poe|pdm\.scripts)\b`),
	"setup.cfg":      regexp.MustCompile(`^\[(tool:pytest|coverage:|flake8|mypy)`),
	"Cargo.toml":     regexp.MustCompile(`^\[+(test\]|(workspace\.)?lints\b)`),
}

// IsManifest reports whether only a part of the file is a check script, and
// the rest, such as its dependencies, belongs to the product.
func IsManifest(file string) bool {
	name := path.Base(file)
	return (name == packageJSON || runnerSections[name] != nil) && !foreign.MatchString(file)
}

// Graft returns the manifest onto, with the script entries and the runner
// configuration of from. Everything else stays byte for byte, and so does the
// whole where the two agree on what the checks use.
func (s Set) Graft(file string, onto, from []byte) []byte {
	if heading := runnerSections[path.Base(file)]; heading != nil {
		rest, own := cutSections(onto, heading)
		_, theirs := cutSections(from, heading)
		if slices.Equal(strings.Fields(own), strings.Fields(theirs)) {
			return onto
		}
		return []byte(strings.TrimRight(rest, "\r\n") + "\n\n" + theirs)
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
	text := bytes.TrimPrefix(object, []byte("\ufeff"))
	decoder := json.NewDecoder(bytes.NewReader(text))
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
		m.end = len(object) - len(text) + int(decoder.InputOffset())
		all = append(all, m)
	}
	return all
}

var anyHeading = regexp.MustCompile(`^\[+[\w"' .:*()=,-]+\]+\s*(#.*)?$`)

// cutSections parts a TOML or INI file into the sections whose heading matches, and the rest.
func cutSections(manifest []byte, heading *regexp.Regexp) (rest, cut string) {
	var kept, taken strings.Builder
	into := &kept
	for line := range strings.Lines(string(manifest)) {
		if text := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); heading.MatchString(text) {
			into = &taken
		} else if anyHeading.MatchString(text) {
			into = &kept
		}
		into.WriteString(line)
	}
	return kept.String(), taken.String()
}
