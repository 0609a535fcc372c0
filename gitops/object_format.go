package gitops

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// Commits, tags and trees are read here and not by go-git's package object,
// which would link OpenPGP into the program.

var errMalformed = errors.New("malformed object")

// objectHeader is the header lines of a commit or a tag that have not been read yet.
type objectHeader string

// take consumes the next line if it has that key. Git too reads the fields by position.
func (h *objectHeader) take(key string) (value string) {
	line, rest, _ := strings.Cut(string(*h), "\n")
	value, ok := strings.CutPrefix(line, key+" ")
	if !ok {
		return ""
	}
	*h = objectHeader(rest)
	return value
}

func splitObject(content []byte) (objectHeader, string) {
	header, message, _ := strings.Cut(string(content), "\n\n")
	return objectHeader(header), message
}

func parseCommit(raw rawObject) (Commit, error) {
	header, message := splitObject(raw.content)
	commit := Commit{Hash: raw.hash, Tree: Hash(header.take("tree")), Message: message}
	for parent := header.take("parent"); parent != ""; parent = header.take("parent") {
		commit.Parents = append(commit.Parents, Hash(parent))
	}
	commit.Author, _ = parseIdentity(header.take("author"))
	commit.Committer, commit.Time = parseIdentity(header.take("committer"))
	if !isID(commit.Tree) || slices.ContainsFunc(commit.Parents, func(parent Hash) bool { return !isID(parent) }) {
		return Commit{}, errMalformed
	}
	return commit, nil
}

// parseIdentity splits "Name <address> 1700000000 +0100". The time is zero if it is invalid.
func parseIdentity(line string) (who string, when time.Time) {
	end := strings.LastIndexByte(line, '>') + 1
	stamp, _, _ := strings.Cut(strings.TrimSpace(line[end:]), " ")
	if seconds, err := strconv.ParseInt(stamp, 10, 64); err == nil {
		when = time.Unix(seconds, 0)
	}
	return line[:end], when
}

// signedMessage captures what comes before a tag's last signature.
var signedMessage = regexp.MustCompile(`(?ms)\A(.*)^-----BEGIN (?:(?:PGP|SSH) SIGNATURE|(?:PGP|SIGNED) MESSAGE|CERTIFICATE)-----`)

func parseTag(raw rawObject) (Tag, error) {
	header, message := splitObject(raw.content)
	tag := Tag{Hash: raw.hash, Target: Hash(header.take("object")), Message: message}
	if !isID(tag.Target) {
		return Tag{}, errMalformed
	}
	if match := signedMessage.FindStringSubmatch(message); match != nil {
		tag.Message, tag.Signed = match[1], true
	}
	return tag, nil
}

// parseTree reads entries of an octal mode, a space, a name, a NUL and a binary id.
func parseTree(raw rawObject) (map[string]Entry, error) {
	entries := map[string]Entry{}
	for rest := raw.content; len(rest) > 0; {
		var id plumbing.Hash
		label, after, _ := bytes.Cut(rest, []byte{0})
		octal, name, _ := strings.Cut(string(label), " ")
		mode, err := strconv.ParseUint(octal, 8, 32)
		if err != nil || name == "" || copy(id[:], after) < len(id) {
			return nil, errMalformed
		}
		entries[name] = Entry{Mode: Mode(mode).canonical(), Hash: hashOf(id)}
		rest = after[len(id):]
	}
	return entries, nil
}

// canonical maps a mode as git does, since old trees have others, such as 100664.
func (m Mode) canonical() Mode {
	const kindBits, regularFile = 0o170000, 0o100000
	switch kind := m & kindBits; {
	case kind == Directory, kind == Symlink:
		return kind
	case kind != regularFile:
		return Submodule
	case m&0o111 != 0:
		return Executable
	}
	return File
}

func encodeTree(entries map[string]Entry) *plumbing.MemoryObject {
	// Git sorts a directory as if its name ended in a slash.
	sortKey := func(name string) string {
		if entries[name].Mode == Directory {
			return name + "/"
		}
		return name
	}
	var tree []byte
	for _, name := range slices.SortedFunc(maps.Keys(entries), func(a, b string) int { return strings.Compare(sortKey(a), sortKey(b)) }) {
		id := plumbing.NewHash(string(entries[name].Hash))
		tree = fmt.Appendf(tree, "%o %s\x00%s", entries[name].Mode, name, id[:])
	}
	return memoryObject(plumbing.TreeObject, tree)
}

// isID reports whether a text is the full id of an object.
func isID[T ~string](text T) bool { return plumbing.IsHash(string(text)) }
