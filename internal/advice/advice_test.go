package advice_test

import (
	"errors"
	"io"
	"io/fs"
	"testing"

	"github.com/scrum-cli/scrum/internal/advice"
)

func TestCauseMayContainTheSeparator(t *testing.T) {
	err := advice.Errorf("%s is unreadable (%w)", "a: b", io.EOF).WithFix("rename it (%w)", fs.ErrExist).Wrapping(fs.ErrClosed)
	if err.Cause != "a: b is unreadable (EOF)" || err.Error() != "a: b is unreadable (EOF): rename it (file already exists)" {
		t.Errorf("cause %q, text %q", err.Cause, err)
	}
	for _, want := range []error{io.EOF, fs.ErrExist, fs.ErrClosed} {
		if !errors.Is(err, want) {
			t.Errorf("does not wrap %v", want)
		}
	}
}
