package gitops

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// emptyTree is the tree without entries. Git can read it without storing it,
// but fsck wants it stored once a commit names it.
const emptyTree Hash = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// objectPack gathers new objects, so that one git process can store any number
// of them, exactly as they are given.
type objectPack map[Hash]*plumbing.MemoryObject

// add returns the id that the object has once the pack is stored.
func (p objectPack) add(obj *plumbing.MemoryObject) Hash {
	hash := hashOf(obj.Hash())
	p[hash] = obj
	return hash
}

// encode returns the objects in the format of gitformat-pack(5).
func (p objectPack) encode() io.Reader {
	out := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(p))))
	// Everything here reads and writes memory, and cannot fail.
	deflate, _ := zlib.NewWriterLevel(out, zlib.BestSpeed)
	for _, hash := range slices.Sorted(maps.Keys(p)) {
		obj := p[hash]
		out.Write(packedHeader(obj.Type(), obj.Size()))
		content, _ := obj.Reader()
		deflate.Reset(out)
		_, _ = io.Copy(deflate, content)
		_ = deflate.Close()
	}
	sum := sha1.Sum(out.Bytes())
	out.Write(sum[:])
	return out
}

// packedHeader holds the type and the low four bits of the size in one byte,
// and the rest of the size in a varint.
func packedHeader(kind plumbing.ObjectType, size int64) []byte {
	first := byte(kind)<<4 | byte(size&0x0f)
	if size>>4 == 0 {
		return []byte{first}
	}
	return binary.AppendUvarint([]byte{first | 0x80}, uint64(size>>4))
}

// mostLoose is how many objects are worth a file and a sync each. Git's own
// fetch draws the line at the same number.
const mostLoose = 100

// store writes the objects to the repository.
func (r *Repository) store(ctx context.Context, pack objectPack) error {
	if len(pack) == 0 {
		return nil
	}
	if len(pack) > mostLoose {
		return r.storePacked(ctx, pack)
	}
	cmd := r.git("unpack-objects", "-q")
	cmd.stdin = pack.encode()
	return cmd.run(ctx)
}

// storePacked writes the pack as one file, which `git prune` leaves alone.
func (r *Repository) storePacked(ctx context.Context, pack objectPack) error {
	cmd := r.git("index-pack", "--stdin")
	cmd.stdin = pack.encode()
	return cmd.run(ctx)
}
