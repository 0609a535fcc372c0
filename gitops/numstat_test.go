package gitops

import (
	"slices"
	"strings"
	"testing"
)

const numstatListing = "3\t1\ta\tb\n.go\x00-\t-\tlogo.png\x000\t2\t\x00old.go\x00new.go\x00"

func TestParseNumstat(t *testing.T) {
	t.Parallel()
	want := []FileStat{
		{Path: "a\tb\n.go", OldPath: "a\tb\n.go", Added: 3, Removed: 1},
		{Path: "logo.png", OldPath: "logo.png", Binary: true},
		{Path: "new.go", OldPath: "old.go", Removed: 2},
	}
	if got, err := parseNumstat(numstatListing); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func FuzzParseNumstat(f *testing.F) {
	f.Add(numstatListing)
	f.Fuzz(func(t *testing.T, listing string) {
		stats, _ := parseNumstat(listing)
		for _, stat := range stats {
			if strings.Contains(stat.Path+stat.OldPath, "\x00") {
				t.Errorf("%+v runs into the next record", stat)
			}
		}
	})
}
