package templates

import "testing"

func TestMermaidTextStaysText(t *testing.T) {
	got := mermaidText("US-1: \"]; <b>`é`</b>")
	if want := "US-1: #34;#93;#59; #60;b#62;#96;é#96;#60;#47;b#62;"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
