package detect

import (
	"regexp"
	"slices"
	"strings"
)

var (
	tomlTable = regexp.MustCompile(`^\s*\[+\s*([\w."-]+)\s*\]+\s*(?:#.*)?$`)
	tomlKey   = regexp.MustCompile(`^\s*"?([\w.-]+)"?\s*=(.*)`)
)

// outline is as much of a TOML file as detection needs: its tables, and the
// raw text of their keys. A table's header is an entry without a key.
type outline []entry

type entry struct{ table, key, value string }

func scanTOML(text string) outline {
	entries := outline{{}}
	var value strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		last := &entries[len(entries)-1]
		if m := tomlTable.FindStringSubmatch(line); m != nil {
			entries = append(entries, entry{table: m[1]})
			value.Reset()
			continue
		}
		if m := tomlKey.FindStringSubmatch(line); m != nil {
			entries, line = append(entries, entry{table: last.table, key: m[1]}), m[2]
			value.Reset()
		}
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			value.WriteString(line + "\n")
			entries[len(entries)-1].value = value.String()
		}
	}
	return entries
}

// hasTable reports whether the table, or one below it, is there.
func (o outline) hasTable(table string) bool {
	return slices.ContainsFunc(o, func(e entry) bool { return strings.HasPrefix(e.table+".", table+".") })
}

func (o outline) value(table, key string) string {
	for _, e := range o {
		if e.table == table && e.key == key {
			return e.value
		}
	}
	return ""
}
