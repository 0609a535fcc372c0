package caller

import (
	"errors"
	"slices"

	"github.com/scrum-cli/scrum/sprints"
)

// IsStop reports whether an error is a stop for one of the causes.
func IsStop(err error, causes ...sprints.Cause) bool {
	stop, ok := errors.AsType[*sprints.Stop](err)
	return ok && slices.Contains(causes, stop.Cause)
}
