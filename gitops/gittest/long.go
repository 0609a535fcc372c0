package gittest

import (
	"os"
	"testing"
)

// IsLong reports whether the slow tests are to run too, which SCRUM_TEST_LONG
// asks for, as in `make test-long`.
func IsLong() bool { return os.Getenv("SCRUM_TEST_LONG") != "" }

// Long skips the test unless IsLong.
func Long(tb testing.TB) {
	tb.Helper()
	if !IsLong() {
		tb.Skip("SCRUM_TEST_LONG is not set: run make test-long")
	}
}

// Sample is Long for case i of a sweep, of which the first and then one in so
// many always run.
func Sample(tb testing.TB, i, oneIn int) {
	tb.Helper()
	if i%oneIn != 0 {
		Long(tb)
	}
}
