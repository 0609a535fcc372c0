package gitops

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// diffLine is a line that a diff adds or removes, and where it does so.
type diffLine struct {
	commit             Hash
	path               string
	mode               Mode
	oldStart, newStart int
	// first is set on the first line of a hunk.
	first bool
	added bool
	// number is the place of an added line in the new file.
	number int
	text   string
}

var (
	hunkHeader = regexp.MustCompile(`^@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@`)
	modeHeader = regexp.MustCompile(`^(?:index \S+|(?:new|new file|deleted file) mode) ([0-7]{6})$`)
)

// scanDiff visits the changed lines of a diff that has no context.
func scanDiff(diff *bufio.Reader, visit func(diffLine)) error {
	var at diffLine
	for {
		header, err := diff.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		header = strings.TrimSuffix(header, "\n")
		if hunk := hunkHeader.FindStringSubmatch(header); hunk != nil {
			at.oldStart, _ = strconv.Atoi(hunk[1])
			at.newStart, _ = strconv.Atoi(hunk[3])
			if err := scanHunk(diff, at, hunkLength(hunk[2]), hunkLength(hunk[4]), visit); err != nil {
				return fmt.Errorf("read the diff of %s: %w", at.path, err)
			}
			continue
		}
		at.readHeader(header)
	}
}

func (at *diffLine) readHeader(header string) {
	if mode := modeHeader.FindStringSubmatch(header); mode != nil {
		number, _ := strconv.ParseUint(mode[1], 8, 32)
		at.mode = Mode(number)
	} else if plumbing.IsHash(header) {
		at.commit = Hash(header)
	} else if (strings.HasPrefix(header, "--- ") || strings.HasPrefix(header, "+++ ")) && header[4:] != "/dev/null" {
		at.path = diffPath(header[4:])
	}
}

// diffPath undoes the "a/" or "b/" before a name, the tab after one that has a
// space, and the C quoting of an odd one.
func diffPath(name string) string {
	name = strings.TrimSuffix(name, "\t")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	_, name, _ = strings.Cut(name, "/")
	return name
}

// hunkLength reads the ",3" of a hunk's header, which is left out for one line.
func hunkLength(text string) int {
	if text == "" {
		return 1
	}
	length, _ := strconv.Atoi(text[1:])
	return length
}

// scanHunk goes by the header's counts, since a changed line can look like
// any header.
func scanHunk(diff *bufio.Reader, line diffLine, removed, added int, visit func(diffLine)) error {
	for i := range removed + added {
		text, err := diff.ReadString('\n')
		if err != nil {
			return err
		}
		// "\ No newline at end of file"
		if next, _ := diff.Peek(1); string(next) == `\` {
			text = strings.TrimSuffix(text, "\n")
			if _, err := diff.ReadString('\n'); err != nil {
				return err
			}
		}
		line.first, line.added, line.number, line.text = i == 0, i >= removed, line.newStart+i-removed, text[1:]
		visit(line)
	}
	return nil
}
