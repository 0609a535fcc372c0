// Package sprints holds the rules of a sprint, and does no I/O.
//
// Everything that happens is an [Event], which carries one [Fact]. A [State] is
// the fold of a sprint's events. [State.Apply] refuses a new one that would break
// a rule, so no command can write down a story that landed unreviewed or a
// sprint that closed unaudited, and [State.Fold] reads those on record. The state's other methods decide what comes
// next: which [Ceremony], which stories ([State.Dispatch]), which [Step] of a
// lane, and whether the money allows it ([State.Request]).
//
// # Words
//
// A story's lane is its way from its design to the sprint branch, and a [Round]
// is one pass through it. A lane is released when its first round opens. The
// product is a commit's tree without the sprints' own documents. A [Seat] is a
// role on one story, and its thread the calls there that nothing has been
// decided on yet. A [Stop] blocks one story or role, or halts the whole sprint.
//
// # Stored formats
//
// An [Event] is a line of a journal, a master plan's too. Package manifest reads
// the record in a close commit, and package config the configuration. Each has a version, and one
// from a newer release is refused with a [*NewerError].
package sprints
