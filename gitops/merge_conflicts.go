package gitops

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/entries"
)

// treeMerge is the result of `git merge-tree`.
type treeMerge struct {
	tree      Hash
	conflicts map[string]conflict
	// united are the files that would conflict without the attribute merge=union.
	united map[string]conflict
}

// conflict is what git says of one path.
type conflict struct {
	// stages are the file in the base, ours and theirs. A conflict such as a directory
	// renamed in two ways belongs to no file, and has none.
	stages [3]Entry
	types  []conflictType
}

// conflictType is git's stable name for a kind of conflict.
type conflictType string

const (
	// contentConflict includes a file that both sides created.
	contentConflict  conflictType = "CONFLICT (contents)"
	deletionConflict conflictType = "CONFLICT (modify/delete)"
)

func (c conflict) hasFile() bool { return c.stages != [3]Entry{} }

// parseConflicts reads what merge-tree prints after the tree: the stages of the
// conflicted files, an empty field, and messages. A message is a count, that many
// paths, a type and a text.
func parseConflicts(fields []string) map[string]conflict {
	end := slices.Index(fields, "")
	if end < 0 {
		return nil
	}
	conflicts := map[string]conflict{}
	for _, field := range fields[:end] {
		about, name, _ := strings.Cut(field, "\t")
		c := conflicts[name]
		if parts := strings.Fields(about); len(parts) == 3 {
			mode, _ := strconv.ParseUint(parts[0], 8, 32)
			if stage := strings.Index("123", parts[2]); stage >= 0 {
				c.stages[stage] = Entry{Mode: Mode(mode), Hash: Hash(parts[1])}
			}
		}
		conflicts[name] = c
	}
	for messages := fields[end+1:]; len(messages) > 0; {
		count, err := strconv.Atoi(messages[0])
		if err != nil || len(messages) < count+3 {
			break
		}
		if kind := messages[count+1]; strings.HasPrefix(kind, "CONFLICT") {
			for _, name := range messages[1 : count+1] {
				c := conflicts[name]
				c.types = append(c.types, conflictType(kind))
				conflicts[name] = c
			}
		}
		messages = messages[count+3:]
	}
	return conflicts
}

// listMerge is [entries.Merge] or [entries.Revert].
type listMerge func(file string, versions entries.Versions) (string, bool)

// settle merges the lists whose conflicts are all of the given types.
func (r *Repository) settle(ctx context.Context, from treeMerge, merge listMerge, types ...conflictType) (merged Merged, err error) {
	var (
		edits    []Edit
		fileless []string
	)
	for _, name := range slices.Sorted(maps.Keys(from.conflicts)) {
		c := from.conflicts[name]
		if !c.hasFile() {
			fileless = append(fileless, name)
			continue
		}
		content, ok, err := r.settleFile(ctx, name, c, merge, types)
		if err != nil {
			return Merged{}, err
		}
		if ok {
			edits = append(edits, Edit{Path: name, Content: []byte(content)})
			merged.Settled = append(merged.Settled, name)
		} else {
			merged.Conflicts = append(merged.Conflicts, name)
		}
	}
	// Beside conflicted files, these are mostly their earlier names.
	if len(merged.Conflicts) == 0 {
		merged.Conflicts = fileless
	}
	for name, c := range from.united {
		if content, ok, err := r.settleFile(ctx, name, c, merge, types); err != nil {
			return Merged{}, err
		} else if ok {
			edits = append(edits, Edit{Path: name, Content: []byte(content)})
		}
	}
	merged.Tree, merged.GitTree = from.tree, from.tree
	if len(edits) > 0 {
		merged.Tree, err = r.EditTree(ctx, from.tree, edits)
	}
	return merged, err
}

func (r *Repository) settleFile(ctx context.Context, name string, c conflict, merge listMerge, types []conflictType) (_ string, ok bool, _ error) {
	otherType := func(kind conflictType) bool { return !slices.Contains(types, kind) }
	if !entries.IsList(name) || len(c.types) == 0 || slices.ContainsFunc(c.types, otherType) || c.stages[1].Mode != File {
		return "", false, nil
	}
	var texts [3]string
	for i, stage := range c.stages {
		if stage == (Entry{}) {
			continue
		} else if stage.Mode != File {
			return "", false, nil
		}
		blob, err := r.objects.get(ctx, queryContents, string(stage.Hash))
		if err != nil {
			return "", false, err
		}
		texts[i] = string(blob.content)
	}
	content, ok := merge(name, entries.Versions{Base: texts[0], Ours: texts[1], Theirs: texts[2]})
	return content, ok, nil
}
