// Package progress tells the user what happens outside the journal.
package progress

import "fmt"

// Note gets a message for a person. A nil one drops it.
type Note func(string)

// Printf formats a message and passes it on.
func (n Note) Printf(format string, args ...any) {
	if n != nil {
		n(fmt.Sprintf(format, args...))
	}
}
