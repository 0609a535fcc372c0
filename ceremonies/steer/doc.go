// Package steer records the user's decisions on a sprint: answers, pauses,
// approvals, changes to the plan and messages to the agents.
//
// Nothing here calls an agent. A driver that runs takes a decision up at once,
// and a sprint that has stopped does when it is resumed. Most functions return
// the state after the decision, and a sprints.Refusal where the rules forbid it.
package steer
