package process

import (
	"testing"
	"time"
)

func TestClock(t *testing.T) {
	start := time.Unix(1_000_000, 0)
	tests := map[string]struct {
		output bool
		state  State
		ending Ending
		minute int
	}{
		"silence":                   {ending: WentIdle, minute: 10},
		"output":                    {output: true, ending: TimedOut, minute: 45},
		"busy":                      {state: State{Busy: true}, ending: TimedOut, minute: 45},
		"held, then silent":         {state: State{HeldUntil: start.Add(100*time.Minute + time.Second)}, ending: WentIdle, minute: 110},
		"held, then talking":        {output: true, state: State{HeldUntil: start.Add(100*time.Minute + time.Second)}, ending: TimedOut, minute: 145},
		"finished":                  {state: State{Finished: true, Linger: 2 * time.Minute}, ending: Lingered, minute: 2},
		"finished, and idle first":  {state: State{Finished: true, Linger: time.Hour}, ending: Lingered, minute: 10},
		"finished, and never quiet": {output: true, state: State{Finished: true, Linger: time.Minute}, ending: Lingered, minute: 45},
		"finished with no linger":   {output: true, state: State{Finished: true}, ending: Lingered, minute: 1},
	}
	for name, test := range tests {
		c := clock{timeout: 45 * time.Minute, idle: 10 * time.Minute}
		var ending Ending
		minute := 0
		for over := false; !over && minute < 1000; {
			minute++
			ending, over = c.advance(start.Add(time.Duration(minute)*time.Minute), time.Minute, test.output, test.state)
		}
		if ending != test.ending || minute != test.minute {
			t.Errorf("%s: %s at minute %d, want %s at %d", name, ending, minute, test.ending, test.minute)
		}
	}
}
