package stub

import (
	"path"
	"slices"
	"strings"
)

// revival is an old declaration and the new file that gets it back.
type revival struct {
	*declaration
	into *outline
}

// require brings back what the story removed, and what some old code mentions.
// That code was in one file, and now goes into another.
func (d *draft) require(names []string, from, into *outline) {
	mentioned := func(name string) bool {
		_, found := slices.BinarySearch(names, name)
		return found
	}
	for _, file := range d.before {
		if file.Language != from.Language {
			continue
		}
		for _, old := range file.declarations {
			switch {
			case !slices.ContainsFunc(old.names, mentioned):
			case !old.imported:
				d.revive(old, file, d.successors[file])
			case file == from:
				d.revive(old, file, into)
			}
		}
	}
}

func (d *draft) revive(old *declaration, from, into *outline) {
	if into == nil {
		return
	}
	_, hasScope := into.starts[old.scope]
	if !hasScope || old.text == "" || slices.ContainsFunc(old.names, func(name string) bool { return d.declares(into, old, name) }) {
		return
	}
	d.revived[revival{old, into}] = true
	for _, name := range old.names {
		d.declared[into.identify(old, name)] = old
	}
	d.require(old.mentions, from, into)
	if old.imported {
		d.undelete(old.text)
	}
}

// declares reports whether a new file has a name, as an import or otherwise.
func (d *draft) declares(file *outline, old *declaration, name string) bool {
	return d.declared[identity{file.Path, old.key(name)}] != nil || d.declared[identity{file.namespace(), old.key(name)}] != nil
}

// undelete brings back the deleted modules that an import may mean.
func (d *draft) undelete(statement string) {
	for _, file := range d.before {
		if d.successors[file] != nil || slices.Contains(d.undeleted, file) || !strings.Contains(statement, moduleName(file.Path)) {
			continue
		}
		d.undeleted = append(d.undeleted, file)
		for _, old := range file.declarations {
			if old.imported {
				d.require(old.mentions, file, nil)
				d.undelete(old.text)
			}
		}
	}
}

func moduleName(file string) string {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if name == "index" || name == "__init__" {
		return path.Base(path.Dir(file))
	}
	return name
}

// placeRevived puts each declaration after those that came before it and are
// still there, since it may use them as it loads.
func (d *draft) placeRevived() {
	for _, into := range d.after {
		var edits []edit
		for _, from := range d.before {
			edits = append(edits, d.place(from, into)...)
		}
		if len(edits) > 0 {
			d.edits[into] = append(edits, d.edits[into]...)
		}
	}
}

func (d *draft) place(from, into *outline) []edit {
	if from.namespace() != into.namespace() {
		return nil
	}
	survivors := declaredIn([]*outline{into})
	offsets := map[string]int{}
	var edits []edit
	for _, old := range from.declarations {
		offset := max(offsets[old.scope], into.starts[old.scope])
		if d.revived[revival{old, into}] {
			edits = append(edits, insert(offset, old.text))
		}
		for _, name := range old.names {
			if survivor := survivors[into.identify(old, name)]; survivor != nil && survivor.scope == old.scope {
				offset = max(offset, survivor.end)
			}
		}
		offsets[old.scope] = offset
	}
	return edits
}
