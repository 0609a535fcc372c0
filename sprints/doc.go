// Package sprints holds the rules of a sprint, and does no I/O.
//
// Everything that happens is an [Event]. A [State] is the fold of a sprint's
// events, and [State.Apply] refuses one that would break a rule, so no command
// can write down a story that landed unreviewed or a sprint that closed
// unaudited. The state's other methods decide what comes next: which ceremony,
// which stories, which step of a lane, and whether the money allows it.
package sprints
