package caller

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// denyRules returns what the project forbids an agent's CLI, in the user's
// checkout and on the base. No job can change either.
func (t *Team) denyRules(ctx context.Context, state sprints.State, agent config.Agent) (rules []string, _ error) {
	type source struct {
		name  string
		files fs.FS
	}
	sources := []source{{"your checkout", os.DirFS(t.repo.Root)}}
	// The settings that git ignores are in the main checkout alone.
	if main := t.repo.MainCheckout(); main != t.repo.Root {
		sources = append(sources, source{"your main checkout", os.DirFS(main)})
	}
	// The base comes last, for a CLI whose later rule wins.
	sources = append(sources, source{"the base commit", t.repo.Files(ctx, state.InstructionBase())})
	for _, source := range sources {
		found, err := agents.DenyRules(agent, source.files)
		if err != nil {
			return nil, fmt.Errorf("read the deny rules in %s: %w; no agent starts without them, so correct that file, and commit it if git tracks it", source.name, err)
		}
		rules = append(slices.DeleteFunc(rules, func(rule string) bool { return slices.Contains(found, rule) }), found...)
	}
	return rules, nil
}
