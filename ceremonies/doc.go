// Package ceremonies carries a sprint forward. It is the only place where
// agents, git and the rules meet.
//
// [Run] opens a sprint and [Resume] takes one up again. Both then do the same
// thing: look at the state, hold the first ceremony that has work left, and
// repeat. The six ceremonies are in planning.go, waves.go, review.go, audit.go,
// retro.go and close.go. The other functions read a sprint, or record the
// user's word in its journal.
package ceremonies
