package gitops

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"hash/adler32"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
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
