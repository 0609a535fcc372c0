package sprints

import (
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Rules are what a sprint is held to. It records them when it opens and in its
// manifest, so a later release drives and verifies it by the same.
type Rules struct {
	Pipelines pipeline.Set `json:"pipelines"`
	// Gates are the built-in ones, which the configuration can change and add to.
	Gates []gates.Gate `json:"gates,omitempty"`
}

// DefaultRules returns the rules of a new sprint.
func DefaultRules() Rules {
	return Rules{Pipelines: pipeline.Defaults(), Gates: gates.Builtin()}
}

// For adapts the rules to what a journal is for, and to where its checks run.
func (r Rules) For(purpose Purpose, remoteChecks bool) Rules {
	if remoteChecks {
		r.Pipelines = r.Pipelines.Remote()
	}
	if purpose == ForReview {
		r.Pipelines = r.Pipelines.Survey()
	}
	if purpose != ForSprint {
		r.Gates = nil
	}
	return r
}
