package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/scrum-cli/scrum/internal/text"
)

const gapNote = "[... %d bytes left out ...]\n"

// Excerpt returns a file of any size as plain text of at most limit bytes. For a
// longer file it returns the head and a larger tail, cut at line ends, with a note
// between them of how much is left out. The note is included even if it exceeds the
// limit.
func Excerpt(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	return ExcerptOf(io.NewSectionReader(file, 0, info.Size()), limit)
}

// Text is output that can be read at any offset, such as a *strings.Reader.
type Text interface {
	io.ReaderAt
	Size() int64
}

// ExcerptOf is Excerpt for text that is not a file of its own.
func ExcerptOf(source Text, limit int) (string, error) {
	size := source.Size()
	if size <= int64(limit) {
		whole, err := section(source, 0, size)
		return text.Plain(string(whole)), err
	}
	room := int64(max(limit-len(fmt.Sprintf(gapNote, size))-len("\n"), 0))
	head, err := section(source, 0, room/5)
	if err != nil {
		return "", err
	}
	tailSize := room - room/5
	tail, err := section(source, size-tailSize, tailSize)
	if err != nil {
		return "", err
	}
	head, tail = dropLastPartialLine(head), dropFirstPartialLine(tail)
	gap := fmt.Sprintf(gapNote, size-int64(len(head)+len(tail)))
	if len(head) > 0 && !bytes.HasSuffix(head, []byte("\n")) {
		gap = "\n" + gap
	}
	return text.Plain(string(head)) + gap + text.Plain(string(tail)), nil
}

// section reads size bytes, or fewer if the text has shrunk.
func section(source Text, offset, size int64) ([]byte, error) {
	part := make([]byte, size)
	n, err := source.ReadAt(part, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return part[:n], err
}

func dropLastPartialLine(head []byte) []byte {
	if end := bytes.LastIndexByte(head, '\n'); end >= 0 {
		return head[:end+1]
	}
	return head
}

// dropFirstPartialLine keeps the end of a long line where nothing else would be left.
func dropFirstPartialLine(tail []byte) []byte {
	if _, rest, _ := bytes.Cut(tail, []byte("\n")); len(bytes.TrimSpace(rest)) > 0 {
		return rest
	}
	return tail
}
