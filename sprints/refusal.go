package sprints

import (
	"errors"
	"fmt"
)

// Refusal is an event that the rules do not allow, or a request that would need one.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// ErrStale means that a step was given up because the state has moved on.
// Whoever called it looks at the state again.
var ErrStale = errors.New("overtaken by events")

func refuse(format string, args ...any) error {
	return Refusal(fmt.Sprintf(format, args...))
}
