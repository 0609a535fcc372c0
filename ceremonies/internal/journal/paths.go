package journal

import (
	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Paths returns the directories that the journal stores as markers. Its state
// has them in full, as they are on this machine.
func (j *Journal) Paths() localpath.Map { return j.pathsFor(j.State().Config) }

func (j *Journal) pathsFor(config config.Config) localpath.Map {
	if j.repo == nil {
		return localpath.Map{}
	}
	return pool.Paths(j.repo, config)
}

// withPaths carries a draft forward. The configuration says where the worktrees
// are, so a step whose own events change that is taken again.
func (j *Journal) withPaths(from draft, step func(*draft, localpath.Map) error) (draft, error) {
	next := from
	if err := step(&next, j.pathsFor(from.state.Config)); err != nil {
		return from, err
	}
	if next.state.Config.Workspace.Root == from.state.Config.Workspace.Root {
		return next, nil
	}
	err := step(&from, j.pathsFor(next.state.Config))
	return from, err
}

// extend is the one way by which new events enter the journal. It returns the
// draft after them, and the lines to store, which hold no local path.
func (j *Journal) extend(from draft, events []sprints.Event) (next draft, lines []byte, err error) {
	plain, err := encode(events)
	if err != nil {
		return from, nil, err
	}
	next, err = j.withPaths(from, func(d *draft, paths localpath.Map) error {
		lines = paths.HideJSON(plain)
		return d.advance(sprints.State.Apply, decode(paths.ExpandJSON(lines)))
	})
	return next, lines, err
}
