package sprints

import (
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/sprints/backlog"
)

// BacklogEdited is the user's own version of the backlog. A story whose lane
// has started stays as it is; any other that changes is designed again.
type BacklogEdited struct {
	Backlog backlog.Backlog `json:"backlog"`
}

func (f BacklogEdited) validate(s *State) error {
	switch {
	case s.Purpose != ForSprint:
		return refuse("%s is no sprint, and has no backlog to edit", s.ID)
	case len(s.Calls.Running) > 0:
		return refuse("call %s has no result yet: `scrum resume` collects it", s.Calls.Running[0].ID)
	case s.sealed:
		return refuse("%s has its close commit, and its backlog is final", s.ID)
	}
	for _, story := range s.Stories.where((*Story).Released) {
		i := slices.IndexFunc(f.Backlog.Stories, func(spec backlog.Spec) bool { return spec.ID == story.ID })
		if i < 0 || !story.says(f.Backlog.Stories[i]) {
			return refuse("work on %s has started, so it has to stay as it is: add another story, or drop it with `scrum answer --story %[1]s --drop`", story.ID)
		}
	}
	return nil
}

func (f BacklogEdited) apply(s *State, _ time.Time) error {
	if err := takeBacklog(s, f.Backlog); err != nil {
		return err
	}
	s.Planning.ByUser = true
	s.Planning.Edits++
	s.Stops.unblock("")
	s.Stops.liftApproval()
	s.reopen()
	return nil
}

func (s *Story) says(spec backlog.Spec) bool {
	return strings.TrimSpace(s.Text) == strings.TrimSpace(spec.Text)
}
