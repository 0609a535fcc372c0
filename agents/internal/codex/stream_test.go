package codex

import (
	"testing"
	"time"
)

func TestParseResetTime(t *testing.T) {
	local := func(day, hour, minute int) time.Time { return time.Date(2025, 3, day, hour, minute, 0, 0, time.Local) }
	for text, want := range map[string]time.Time{
		"or try again at 8:03 PM.":              local(1, 20, 4),
		"Try again at Mar 3rd, 2025 12:30 AM.":  local(3, 0, 31),
		"or try again at 9:00 AM.":              {},
		"or try again at Mar 3rd, 2999 1:00 AM": {},
		"or try again later.":                   {},
	} {
		if got := parseResetTime(text, local(1, 17, 0)); !got.Equal(want) {
			t.Errorf("%q: %s, want %s", text, got, want)
		}
	}
}
