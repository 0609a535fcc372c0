package config

import "time"

const minDefaultJobs = 8

func defaults() Config {
	return Config{
		Proof:       ProofConfig{Mutants: 3, Time: Duration(5 * time.Minute)},
		Review:      FullReview,
		Parallel:    4,
		MaxAttempts: 5,
		Budget:      Budget{USD: 20, Tokens: 5_000_000},
		Timeouts: Timeouts{
			Agent: Duration(45 * time.Minute),
			Idle:  Duration(10 * time.Minute),
			Check: Duration(20 * time.Minute),
			Phase: Duration(4 * time.Hour),
		},
		PR: PullConfig{
			Remote: "origin", Checks: LocalChecks, MaxRounds: 5,
			Poll: Duration(30 * time.Second), Grace: Duration(2 * time.Minute), Wait: Duration(12 * time.Hour),
		},
		Fleet:   DefaultFleet(),
		Sandbox: SandboxAuto,
	}
}
