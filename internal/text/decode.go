package text

import (
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader drops a byte order mark, and turns the UTF-16 that follows one into
// UTF-8. All other bytes pass as they are, valid or not.
func NewReader(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// Decode is NewReader for a file that has been read.
func Decode(file []byte) string {
	return decode(file, transform.Nop)
}

// Normalize is Decode that also ends lines with LF in place of CRLF and, where
// there is no byte order mark, replaces invalid UTF-8 with U+FFFD.
func Normalize(file []byte) string {
	return strings.ReplaceAll(decode(file, unicode.UTF8.NewDecoder()), "\r\n", "\n")
}

func decode(file []byte, withoutBOM transform.Transformer) string {
	// The decoders replace what is invalid, and so never fail.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(withoutBOM), file)
	return string(decoded)
}
