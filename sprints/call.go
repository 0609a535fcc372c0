package sprints

// CallID names an agent call within its sprint, and is safe in a file's or a
// ref's name: "0007-implementer-US-1".
type CallID string
