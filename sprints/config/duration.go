package config

import (
	"fmt"
	"time"

	"github.com/scrum-cli/scrum/internal/text"
)

// Duration is a time.Duration that is stored as people write it: "45m".
type Duration time.Duration

// String rounds the duration for people to read.
func (d Duration) String() string { return text.Duration(time.Duration(d)) }

// MarshalText writes the exact duration.
func (d Duration) MarshalText() ([]byte, error) {
	return []byte(time.Duration(d).String()), nil
}

// UnmarshalText reads a number with a unit.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a duration: write a number and a unit, such as 90s, 45m or 4h", text)
	}
	*d = Duration(parsed)
	return nil
}

func (d Duration) Times(factor float64) Duration { return Duration(float64(d) * factor) }
