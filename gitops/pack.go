package gitops

import (
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"time"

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
	for _, hash := range slices.Sorted(maps.Keys(p)) {
		obj := p[hash]
		out.Write(packedHeader(obj.Type(), obj.Size()))
		writeUncompressed(out, obj)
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

// writeUncompressed writes the object as a zlib stream of stored blocks (RFC
// 1950 and 1951). Git compresses what it unpacks, and compress/zlib would take
// about a megabyte of memory for each writer, at any level.
func writeUncompressed(out *bytes.Buffer, obj *plumbing.MemoryObject) {
	const header, lastBlock = "\x78\x01", "\x01\x00\x00\xff\xff"
	// Reading and writing memory cannot fail.
	content, _ := obj.Reader()
	sum := adler32.New()
	out.WriteString(header)
	for left := obj.Size(); left > 0; left -= math.MaxUint16 {
		size := uint16(min(left, math.MaxUint16))
		out.WriteByte(0)
		_ = binary.Write(out, binary.LittleEndian, []uint16{size, ^size})
		_, _ = io.CopyN(out, io.TeeReader(content, sum), int64(size))
	}
	out.WriteString(lastBlock)
	out.Write(sum.Sum(nil))
}

// mostLoose is how many objects are worth a file and a sync each. Git's own
// fetch draws the line at the same number.
const mostLoose = 100

// store writes the objects to the repository.
func (r *Repository) store(ctx context.Context, pack objectPack) error {
	if len(pack) > mostLoose {
		return r.storePacked(ctx, pack)
	}
	pack = maps.Clone(pack)
	maps.DeleteFunc(pack, func(hash Hash, _ *plumbing.MemoryObject) bool { return r.freshen(hash) })
	if len(pack) == 0 {
		return nil
	}
	if objects := slices.Collect(maps.Values(pack)); len(objects) == 1 && objects[0].Type() == plumbing.CommitObject {
		// That is quicker, but needs room in the temporary folder, and /dev/fd.
		if r.storeCommit(ctx, objects[0]) == nil {
			return nil
		}
	}
	cmd := r.git("unpack-objects", "-q")
	cmd.stdin = pack.encode()
	return cmd.run(ctx)
}

// freshen reports whether the object is there as a file, and then has gc take
// it for new, as git does when it is given one again.
func (r *Repository) freshen(hash Hash) bool {
	return os.Chtimes(r.loosePath(hash), time.Time{}, time.Now()) == nil
}

func (r *Repository) newCommitWriters() *residents {
	writers := r.residents(r.git("hash-object", "-w", "-t", "commit", "--no-filters", "--stdin-paths"), writerLifetime)
	writers.withFile = true
	return writers
}

func (r *Repository) storeCommit(ctx context.Context, commit *plumbing.MemoryObject) error {
	return r.commitWriters.use(ctx, func(p *resident) error {
		content, _ := commit.Reader()
		size, err := io.Copy(io.NewOffsetWriter(p.file, 0), content)
		// On macOS, git shares the descriptor, and leaves it at the end.
		_, seekErr := p.file.Seek(0, io.SeekStart)
		if err := errors.Join(err, seekErr, p.file.Truncate(size)); err != nil {
			return err
		}
		hash, err := p.ask("/dev/fd/3\n")
		if err == nil && hash != commit.Hash().String() {
			err = fmt.Errorf("git stored %s in place of the commit %s", hash, commit.Hash())
		}
		return err
	})
}

// storePacked writes the pack as one file, which `git prune` leaves alone.
func (r *Repository) storePacked(ctx context.Context, pack objectPack) error {
	cmd := r.git("index-pack", "--stdin")
	cmd.stdin = pack.encode()
	return cmd.run(ctx)
}
