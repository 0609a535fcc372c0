// Package sprints holds the state and the rules of a sprint. It does no I/O.
//
// Everything that happens is an [Event], which carries one [Fact]. A [State] is
// the fold of a sprint's events.
//
// # Validate on write, fold on read
//
// [State.Apply] refuses a new event that would break a rule, so no command can
// record a story that landed unreviewed or a sprint that closed unaudited.
// [State.Fold] reads recorded events and judges nothing, so an old journal opens
// whatever the rules have since become. A sprint records its [Rules] when it
// opens, and keeps them.
//
// Each fact is declared in the file of its topic, with a validate and an apply
// method. event.go lists them all.
//
// # What happens next
//
// [Next] returns what a driver should do now, and [NextInLane] the next step of
// one story. Functions such as [Conclude], [ConcludeAudit] and [Cross] turn a
// result into the facts to record.
//
// # Terms
//
//   - A lane is a story's path from its design to the sprint branch. It is
//     released when its first round opens.
//   - A [Round] is one pass through a lane. It follows a pipeline of steps, which
//     all judge one commit.
//   - The product is a commit's tree without the sprints' own documents.
//   - An assignee is a role on one story, or on the sprint as a whole.
//   - A [Stop] blocks one story or role, or halts the whole sprint.
//
// # Stored formats
//
// An [Event] is one line of a journal. Events of the first release are upgraded
// as they are decoded, in upgrade.go. Package manifest reads the record in a
// close commit, and package config the configuration. Each format has a version,
// and a newer one is refused with a [*format.NewerError].
package sprints
