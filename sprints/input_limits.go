package sprints

// Limits on input, in bytes unless the name says otherwise. Each is far above
// real use, and what exceeds one is refused before it is parsed.
const (
	MaxGoal   = 64 << 10
	MaxAnswer = 64 << 10
	MaxReport = 1 << 20
)

// MaxStoryReport is how much is kept of an agent's report on one story, unless
// more of it is read. Each is held in memory, journaled twice and committed.
const MaxStoryReport = 64 << 10
