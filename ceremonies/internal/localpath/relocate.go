package localpath

import (
	"encoding/json"
	"strings"
)

// Relocate makes a command that was written in one job's worktree run at the top of
// any other. A path into that worktree would reach another commit's files, or none.
func (m Map) Relocate(command string) string {
	hidden := m.text.replace(command)
	if !worktreeTop.MatchString(hidden) {
		return command
	}
	relocated := worktreeTop.ReplaceAllStringFunc(hidden, func(found string) string {
		if strings.HasSuffix(found, "/") {
			return "./"
		}
		return "."
	})
	_ = json.Unmarshal(m.ExpandJSON([]byte(`"`+inJSON(relocated)+`"`)), &relocated) // it is the encoding of a string
	return relocated
}
