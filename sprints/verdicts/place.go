package verdicts

import (
	"regexp"
	"strconv"
	"strings"
)

// place matches a finding that starts with its file and line.
var place = regexp.MustCompile("(?s)^[*`]*([^\\s:*`]+):(\\d+)(?:[-–:,]\\d+)*[*`]*\\s*[—–:-]*\\s*(.+)$")

// Place splits a finding that starts with its file and line. Any other has no path, and is all rest.
func (f Finding) Place() (path string, line int, rest string) {
	match := place.FindStringSubmatch(f.Text)
	if match == nil {
		return "", 0, f.Text
	}
	line, _ = strconv.Atoi(match[2])
	return strings.TrimPrefix(match[1], "./"), line, match[3]
}
