package codex

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/internal/atomicfile"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/config"
)

// passedRules is the file, in the directory above the worktree, through which the CLI gets the rules.
const passedRules = ".codex/rules/scrum.rules"

var asks = lazy.Regexp(`decision\s*=\s*["']prompt["']`)

// denyRules returns the text of each file of rules that forbids something.
func denyRules(project fs.FS) (rules []string, _ error) {
	names, err := fs.Glob(project, ".codex/rules/*.rules")
	for _, name := range names {
		text, err := fs.ReadFile(project, name)
		if err != nil {
			return nil, err
		}
		if strings.Contains(string(text), "forbidden") {
			// A "prompt" rule would forbid too, since nobody can approve. The strictest rule
			// wins, so changing it to "allow" permits nothing new.
			rules = append(rules, asks().ReplaceAllString(string(text), `decision="allow"`))
		}
	}
	return rules, err
}

// restrict makes the directory above the worktree a trusted project that has only
// the rules. No flag accepts rules, and trusting the worktree would load its
// settings too. The CLI has no rules for files outside its own sandbox.
func restrict(_ config.Agent, req call.Request, _ []string) (adapter.Restriction, error) {
	if len(req.Deny) == 0 {
		return adapter.Restriction{}, nil
	}
	above := filepath.Dir(req.Dir)
	return adapter.Restriction{Args: []string{
		"--config=project_root_markers=[" + strconv.Quote(passedRules) + "]",
		"--config=projects={" + trust(req.Dir, "untrusted") + "," + trust(above, "trusted") + "}",
	}}, replace(filepath.Join(above, passedRules), strings.Join(req.Deny, "\n"))
}

func trust(dir, level string) string {
	return strconv.Quote(dir) + "={trust_level=" + strconv.Quote(level) + "}"
}

// replace writes a file that other calls may be reading.
func replace(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(path, strings.NewReader(text), 0o600)
}
