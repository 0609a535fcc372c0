// Package ceremonies drives sprints: it is where agents, git and the rules meet.
//
// [Run] opens a sprint and [Resume] continues one. Both then start the same loop,
// in driver.go: ask [sprints.Next] what to do, do it and record the result, until
// the sprint closes or needs the user. The decisions are all in package sprints.
//
// # The six ceremonies
//
//   - planning.go: the product owner writes the backlog, and a tech lead designs each story.
//   - waves.go: each story goes through a lane, from its implementer to the sprint branch.
//   - review.go: the program writes the Definition of Done from the evidence.
//   - audit.go: an auditor rules on every criterion, and a failure reopens stories.
//   - retro.go: the figures from the journal, and lessons from an agent.
//   - close.go: the manifest, the annotated tag, and the cleanup.
//
// # Other ways to start or drive a sprint
//
//   - [github.com/scrum-cli/scrum/ceremonies/prepare] creates or forks a sprint, and calls no agent.
//   - [github.com/scrum-cli/scrum/ceremonies/advance] iterates or archives a sprint.
//   - [github.com/scrum-cli/scrum/ceremonies/measure] measures gates, and moves no sprint.
//   - [github.com/scrum-cli/scrum/ceremonies/pulls] fixes and reviews anyone's pull request.
//   - [github.com/scrum-cli/scrum/ceremonies/masterplan] splits a large goal into sprints, and runs them.
//
// # Packages that do not drive a sprint
//
//   - [github.com/scrum-cli/scrum/ceremonies/inspect] reads the status of sprints.
//   - [github.com/scrum-cli/scrum/ceremonies/steer] records the user's decisions.
//   - [github.com/scrum-cli/scrum/ceremonies/reports] gives reports and later retros.
//   - [github.com/scrum-cli/scrum/ceremonies/provenance] verifies a close tag.
//   - [github.com/scrum-cli/scrum/ceremonies/setup] writes and examines the configuration.
//   - [github.com/scrum-cli/scrum/ceremonies/maintenance] cleans up, salvages and syncs.
//
// # In a program of your own
//
// The configuration is read as the scrum command reads it, from the
// repository's .scrum/config.yaml and the user's own file.
//
// Each job is supervised by a copy of the running executable, which a package
// initialiser takes over before main starts. The program has nothing to set up
// for that, but initialisers that run earlier do run in the copy too.
//
// Agents send messages with the scrum command, so they need that on the PATH.
// A sprint runs without it.
package ceremonies
