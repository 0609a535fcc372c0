// Package advice provides errors that tell the user how to fix them.
package advice

import "fmt"

// Error reads "cause: fix". A caller such as scrum doctor can show the two apart.
type Error struct {
	Cause, Fix string
	wrapped    []error
}

// Errorf formats the cause, as fmt.Errorf does. Follow it with WithFix.
func Errorf(format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Cause: cause.Error(), wrapped: []error{cause}}
}

// WithFix formats the fix, as fmt.Errorf does.
func (e *Error) WithFix(format string, args ...any) *Error {
	fix := fmt.Errorf(format, args...)
	e.Fix = fix.Error()
	return e.Wrapping(fix)
}

// Wrapping makes errors.Is and errors.As find err, without adding its text.
func (e *Error) Wrapping(err error) *Error {
	e.wrapped = append(e.wrapped, err)
	return e
}

func (e *Error) Error() string   { return e.Cause + ": " + e.Fix }
func (e *Error) Unwrap() []error { return e.wrapped }
