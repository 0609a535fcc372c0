package config

import (
	"time"

	"github.com/scrum-cli/scrum/sprints"
)

const minDefaultJobs = 8

func defaults() sprints.Config {
	return sprints.Config{
		Proof:       sprints.ProofConfig{Mutants: sprints.DefaultMutants, Time: sprints.Duration(5 * time.Minute)},
		Review:      sprints.FullReview,
		Parallel:    4,
		MaxAttempts: 5,
		Budget:      sprints.Budget{USD: 20, Tokens: 5_000_000},
		Timeouts: sprints.Timeouts{
			Agent: sprints.Duration(45 * time.Minute),
			Idle:  sprints.Duration(10 * time.Minute),
			Check: sprints.Duration(20 * time.Minute),
			Phase: sprints.Duration(4 * time.Hour),
		},
		PR: sprints.PullConfig{
			Remote: "origin", Checks: sprints.LocalChecks, MaxRounds: 5,
			Poll: sprints.Duration(30 * time.Second), Grace: sprints.Duration(2 * time.Minute), Wait: sprints.Duration(12 * time.Hour),
		},
		Fleet:   sprints.DefaultFleet(),
		Sandbox: sprints.SandboxAuto,
	}
}
