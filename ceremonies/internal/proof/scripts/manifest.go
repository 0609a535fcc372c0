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

// reached returns the entries of a package.json that the checks run.
func (s Set) reached(manifest []byte) map[string]string {
	start, end := member(manifest, "scripts")
	var entries map[string]string
	if json.Unmarshal(manifest[start:end], &entries) != nil {
		return nil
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
	start, end := member(onto, key)
	fromStart, fromEnd := member(from, key)
	value := from[fromStart:fromEnd]
	switch brace := bytes.IndexByte(onto, '{') + 1; {
	case bytes.Equal(onto[start:end], value), brace == 0:
		return onto
	case start == end:
		return slices.Concat(onto[:brace], []byte("\n  \""+key+`": `), value, []byte(","), onto[brace:])
	case len(value) == 0:
		// Even an empty setting would shadow a configuration file, so the member is renamed.
		name := bytes.LastIndex(onto[:start], []byte(key))
		return slices.Concat(onto[:name+1], []byte("_"), onto[name+1:])
	default:
		return slices.Concat(onto[:start], value, onto[end:])
	}
}

// member returns where the value of a top-level member lies, or an empty span.
func member(object []byte, key string) (start, end int) {
	skipped := max(bytes.IndexByte(object, '{'), 0) // a byte order mark
	decoder := json.NewDecoder(bytes.NewReader(object[skipped:]))
	if _, err := decoder.Token(); err != nil {
		return 0, 0
	}
	for decoder.More() {
		name, err := decoder.Token()
		var value json.RawMessage
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		if name == key {
			end = skipped + int(decoder.InputOffset())
			start = end - len(value)
		}
	}
	return start, end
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
