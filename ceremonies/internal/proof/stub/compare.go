package stub

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/lex"
)

// story is how the new files differ from the old.
type story struct {
	before, after []*outline
	// successors has the new side of each old file. A deleted file has none, except in Go.
	successors map[*outline]*outline
	changes    []change
	// atLoad are the new files' functions that run while those load.
	atLoad map[*function]bool
	// partial means that some of the story's behaviour stays in every version.
	partial bool
}

// identity is a name in its namespace.
type identity struct{ namespace, name string }

// change is a function whose body the story wrote.
type change struct {
	*function
	// old is nil if it is new.
	old *function
}

// fits reports whether the old body can stand under the new signature.
func (c change) fits() bool { return len(intersect(c.old.needs, c.given)) == len(c.old.needs) }

func compare(files []File) *story {
	s := &story{successors: map[*outline]*outline{}}
	for _, file := range files {
		s.add(file)
	}
	s.matchFunctions()
	s.findAtLoad()
	s.partial = s.partial || s.changesData()
	return s
}

func (s *story) add(file File) {
	var before, after *outline
	if file.Old != nil {
		before = read(file.Path, file.Old)
	}
	if file.New != nil {
		after = read(file.Path, file.New)
	} else if before != nil && before.Language == lex.Go {
		after = read(file.Path, emptyGoFile(before))
	}
	if file.Old != nil && before == nil || file.New != nil && after == nil {
		s.partial = true
		return
	}
	if before != nil {
		s.before = append(s.before, before)
		s.successors[before] = after
	}
	if after != nil {
		s.after = append(s.after, after)
	}
}

func functionsOf(files []*outline) []*function {
	var all []*function
	for _, file := range files {
		all = append(all, file.functions...)
	}
	return all
}

func (f *function) identity() identity { return identity{f.file.namespace(), f.name} }

func (s *story) matchFunctions() {
	// Several functions may have one name, as Go's init and anonymous ones do.
	unmatched := map[identity][]*function{}
	for _, old := range functionsOf(s.before) {
		unmatched[old.identity()] = append(unmatched[old.identity()], old)
	}
	var written []*function
	namesakes := map[identity]int{}
	for _, f := range functionsOf(s.after) {
		olds := unmatched[f.identity()]
		i := slices.IndexFunc(olds, func(old *function) bool { return old.code == f.code })
		if i < 0 {
			written = append(written, f)
			namesakes[f.identity()]++
			continue
		}
		// A default value or a decorator may be all that the story is about.
		s.partial = s.partial || olds[i].header != f.header
		unmatched[f.identity()] = slices.Delete(olds, i, i+1)
	}
	// Only a body that left its function can have moved. Any other is a copy, and new.
	moved := map[string]bool{}
	for _, olds := range unmatched {
		for _, old := range olds {
			moved[old.code] = true
		}
	}
	for _, f := range written {
		switch olds := unmatched[f.identity()]; {
		case len(olds) == namesakes[f.identity()]:
			s.changes = append(s.changes, change{f, olds[0]})
			unmatched[f.identity()] = olds[1:]
			namesakes[f.identity()]--
		case moved[f.code] && len(f.empty) > 0:
			// A sound test of it under its new name passes in every version.
			s.partial = true
		default:
			s.changes = append(s.changes, change{function: f})
		}
	}
}

// findAtLoad follows calls by name, from the code that runs as a file loads.
func (s *story) findAtLoad() {
	s.atLoad = map[*function]bool{}
	byAlias := map[string][]*function{}
	var called []string
	for _, file := range s.after {
		called = append(called, file.calls...)
	}
	for _, f := range functionsOf(s.after) {
		byAlias[f.alias] = append(byAlias[f.alias], f)
		s.atLoad[f] = f.atLoad
	}
	for i := 0; i < len(called); i++ {
		for _, f := range byAlias[called[i]] {
			s.atLoad[f] = true
			called = append(called, f.calls...)
		}
		delete(byAlias, called[i])
	}
}

func declaredIn(files []*outline) map[identity]*declaration {
	declared := map[identity]*declaration{}
	for _, file := range files {
		for _, d := range file.declarations {
			for _, name := range d.names {
				declared[file.identify(d, name)] = d
			}
		}
	}
	return declared
}

func (o *outline) identify(d *declaration, name string) identity {
	if d.imported {
		return identity{o.Path, d.key(name)}
	}
	return identity{o.namespace(), d.key(name)}
}

// changesData reports whether the story has behaviour outside functions: a
// changed value, a new statement, or a new value that no function is using.
func (s *story) changesData() bool {
	fingerprint := func(d *declaration) string { return strings.Join(slices.Concat(d.names, d.data), " ") }
	known := map[string]bool{}
	for _, file := range s.before {
		for _, d := range file.declarations {
			known[fingerprint(d)] = true
		}
	}
	used := map[string]bool{}
	for _, c := range s.changes {
		for _, name := range c.mentions {
			used[name] = true
		}
	}
	old := declaredIn(s.before)
	for _, file := range s.after {
		for _, d := range file.declarations {
			if len(d.data) == 0 || known[fingerprint(d)] {
				continue
			}
			if !slices.ContainsFunc(d.names, func(name string) bool { return used[name] && old[file.identify(d, name)] == nil }) {
				return true
			}
		}
	}
	return false
}
