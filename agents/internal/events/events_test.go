package events

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEndlessLineIsSkipped(t *testing.T) {
	var seen []int
	lines := Of(func(e struct{ N int }) { seen = append(seen, e.N) })
	fmt.Fprint(&lines, `{"N":1}`+"\nno JSON\n"+`{"N":2,"filler":"`)
	megabyte := []byte(strings.Repeat("x", 1<<20))
	for range 100 {
		_, _ = lines.Write(megabyte)
	}
	fmt.Fprint(&lines, `"}`+"\n"+`{"N":3}`)
	lines.Flush()
	if cap(lines.line) > 2*maxLine || !slices.Equal(seen, []int{1, 3}) {
		t.Errorf("holds %d bytes, and saw %v", cap(lines.line), seen)
	}
}

func TestRefusalsAreFewAndShort(t *testing.T) {
	var got Refusals
	for i := range 100 {
		got.Add("Bash", fmt.Sprintf("step %d\n%s", i/2, strings.Repeat("é", 1000)))
	}
	if len(got) != maxRefusals || !strings.HasPrefix(got[1], "Bash: step 1 é") || utf8.RuneCountInString(got[1]) != refusalLength {
		t.Errorf("refused = %q", got)
	}
}
