package gitops

import (
	"bytes"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/memory"
)

// objectPack gathers new objects, so that one git process can store any number
// of them, exactly as they are given.
type objectPack map[Hash]*plumbing.MemoryObject

// add returns the id that the object has once the pack is stored.
func (p objectPack) add(obj *plumbing.MemoryObject) Hash {
	hash := hashOf(obj.Hash())
	p[hash] = obj
	return hash
}

// encode returns the objects as a pack file without deltas. Reading and writing
// memory cannot fail.
func (p objectPack) encode() io.Reader {
	objects := memory.NewStorage()
	var ids []plumbing.Hash
	for _, hash := range slices.Sorted(maps.Keys(p)) {
		id, _ := objects.SetEncodedObject(p[hash])
		ids = append(ids, id)
	}
	var pack bytes.Buffer
	_, _ = packfile.NewEncoder(&pack, objects, false).Encode(ids, 0)
	return &pack
}
