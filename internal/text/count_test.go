package text_test

import (
	"testing"

	"github.com/scrum-cli/scrum/internal/text"
)

func TestCount(t *testing.T) {
	t.Parallel()
	for one, two := range map[string]string{"round": "rounds", "story": "stories", "key": "keys", "branch": "branches", "fix": "fixes", "criterion": "criteria"} {
		if got := text.Count(1, one) + ", " + text.Count(2, one); got != "1 "+one+", 2 "+two {
			t.Errorf("%s: %s", one, got)
		}
	}
}
