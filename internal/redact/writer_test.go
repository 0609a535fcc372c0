package redact_test

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/redact"
)

const (
	password = `Vn5<é/"Tc8 Mj2Qs7`
	pin      = "739104628513"
	token    = "gh" + "p_A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"
	header   = "-----BEGIN RSA PRIVATE" + " KEY-----"
	footer   = "-----END RSA PRIVATE" + " KEY-----"
	keyLine  = "MIIEowIBAAKCAQEA7bq98Zk3xWv1Lm0PnR5tYu2Hs4Jd6Fg8Kc1Vb3Nx5Qz7We9R"
)

func known() *redact.Set {
	var set redact.Set
	set.Add(redact.Match{Name: "PASSWORD", Value: password}, redact.Match{Name: "PIN", Value: pin})
	return &set
}

// stream writes a text in pieces of a size. With pauses, the writer is asked to release after each.
func stream(t *testing.T, text string, size int, pauses bool) string {
	t.Helper()
	var out strings.Builder
	w := known().Writer(&out)
	for piece := range slices.Chunk([]byte(text), size) {
		_, err := w.Write(piece)
		if err == nil && pauses {
			err = w.Release()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestWriterRedactsHoweverTheTextIsCut(t *testing.T) {
	for text, want := range map[string]string{
		"a " + password + " b\n" + token:                  "a [redacted PASSWORD] b\n[redacted GITHUB_TOKEN]",
		`{"a":"x\nVn5\u003c\u00e9\/\"Tc8 Mj2Qs7","b":1}`:  `{"a":"x\n[redacted PASSWORD]","b":1}`,
		`{"pin": ` + pin + `, "ok": "\u003c"}` + "\r\n":   `{"pin": "[redacted PIN]", "ok": "\u003c"}` + "\r\n",
		"RESULT_x=DONE\n  a=1\n  b=" + pin + "\nc " + pin: "RESULT_x=DONE\n  a=1\n  b=[redacted:PIN]\nc [redacted PIN]",
	} {
		for size := 1; size <= len(text); size++ {
			if got := stream(t, text, size, false); got != want {
				t.Fatalf("in pieces of %d: got %q, want %q", size, got, want)
			}
		}
	}
}

func TestWriterRedactsAKeyThatComesLineByLine(t *testing.T) {
	lines := []string{"before", header, keyLine, keyLine, "Ab3dE5==", footer, "after"}
	var events []string
	for _, line := range lines {
		events = append(events, `{"Action":"output","Output":"`+line+`\n"}`)
	}
	for _, lines := range [][]string{lines, events} {
		for _, size := range []int{1, 50, 5000} {
			got := stream(t, strings.Join(lines, "\n")+"\n", size, true)
			if strings.Contains(got, keyLine[:8]) || strings.Contains(got, "Ab3dE5") || !strings.HasPrefix(got, lines[0]+"\n") || !strings.HasSuffix(got, "\n"+lines[6]+"\n") {
				t.Errorf("in pieces of %d: got %q", size, got)
			}
		}
	}
}

// Each secret starts a piece, since a pause after its first two characters lets those through.
func TestWriterRedactsASecretThatAModelStreamsInPieces(t *testing.T) {
	const want = "It is [redacted PIN], and [redacted GITHUB_TOKEN].\nRESULT_x=DONE abc=[redacted:PIN]"
	for _, event := range []string{
		`{"type":"stream_event","event":{"delta":{"type":"text_delta","text":PIECE}}}`,
		`{"params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":PIECE}}}}`,
		`{"type":"message","content":PIECE,"delta":true}`,
	} {
		var lines []string
		for piece := range slices.Chunk([]byte("It is "+pin+", and "+token+".\nRESULT_x=DONE abc="+pin), 6) {
			quoted, _ := json.Marshal(string(piece))
			lines = append(lines, strings.Replace(event, "PIECE", string(quoted), 1)+"\n")
		}
		before, after, _ := strings.Cut(event, "PIECE")
		for _, pauses := range []bool{false, true} {
			got, ended := strings.CutSuffix(stream(t, strings.Join(lines, "")+"{}\n", 7, pauses), "{}\n")
			said := ""
			for line := range strings.Lines(got) {
				var piece string
				if err := json.Unmarshal([]byte(strings.TrimSuffix(strings.TrimPrefix(line, before), after+"\n")), &piece); err != nil {
					t.Fatalf("%s: %v", line, err)
				}
				said += piece
			}
			if said != want || !ended {
				t.Errorf("with pauses %v, the pieces say %q", pauses, said)
			}
		}
	}
}

func TestReleaseShowsAnOpenLineButNoSecret(t *testing.T) {
	for line, shown := range map[string]bool{
		"tests/a.py ....": true, "  test-exit=0": true, "is " + password[:6]: false, "is " + token[:20]: false, `{"a":`: false,
	} {
		var out strings.Builder
		w := known().Writer(&out)
		if _, err := io.WriteString(w, line); err != nil || w.Release() != nil || (out.String() == line) != shown {
			t.Errorf("of %q, %q is shown (%v)", line, out.String(), err)
		}
	}
	if got := stream(t, "is "+pin+" and "+token+".", 1, true); strings.Contains(got, pin[:3]) || strings.Contains(got, token[:5]) {
		t.Errorf("got %q", got)
	}
}

func TestWriterCutsAnEndlessLineOutsideSecrets(t *testing.T) {
	filler := strings.Repeat(".", 16<<20-20<<10)
	got := stream(t, filler+strings.Repeat(pin+" ", 8000), 32<<10, false)
	if got != filler+strings.Repeat("[redacted PIN] ", 8000) {
		t.Errorf("%d of the secrets are redacted", strings.Count(got, "[redacted PIN]"))
	}
}

func FuzzWriterKeepsJSON(f *testing.F) {
	f.Add("a\\", "\"b", uint8(3))
	f.Add(header+"\n", keyLine, uint8(40))
	f.Fuzz(func(t *testing.T, before, after string, size uint8) {
		line, _ := json.Marshal([]string{before, "( " + password + " )", after})
		got := stream(t, string(line)+"\n", int(size)+1, true)
		var texts []string
		if err := json.Unmarshal([]byte(got), &texts); err != nil || len(texts) != 3 || texts[1] != "( [redacted PASSWORD] )" {
			t.Errorf("%s became %s", line, got)
		}
	})
}
