package sprints

import "github.com/scrum-cli/scrum/sprints/oid"

// Hash is the id of a git object.
type Hash = oid.Hash
