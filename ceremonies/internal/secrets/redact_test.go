package secrets_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
)

func TestRedactsAKeyWhole(t *testing.T) {
	const gone = "[redacted PRIVATE_KEY]"
	key := seeded(5).key()
	lines := func(from, to int) string { return strings.Join(key[from:to], "\n") }
	for name, tc := range map[string]struct{ text, want string }{
		"plain":         {"a\n" + lines(0, 7) + "\nb", "a\n" + gone + "\nb"},
		"escaped":       {`{"k":"` + strings.Join(key, `\n`) + `\n"}`, `{"k":"` + gone + `\n"}`},
		"on one line":   {strings.Join(key, " "), gone},
		"logged":        {"a_test.go:9: " + strings.Join(key, "\r\na_test.go:9: "), "a_test.go:9: " + gone},
		"in code":       {`"` + strings.Join(key, "\\n\" +\n\t\"") + `"`, `"` + gone + `"`},
		"encrypted":     {key[0] + "\nProc-Type: 4,ENCRYPTED\nComment: made by the build tool\n\n" + lines(1, 7), gone},
		"two":           {lines(0, 7) + "\n" + lines(0, 7), gone + "\n" + gone},
		"end cut":       {lines(0, 3) + "\n" + key[3][:9], gone},
		"start cut":     {key[2][55:] + "\n" + lines(3, 7) + "\nok", gone + "\nok"},
		"middle cut":    {lines(0, 2) + "\n[... 65 bytes left out ...]\n" + lines(3, 7), gone},
		"footer apart":  {lines(0, 2) + "\nand then the log went on\n" + lines(3, 7), gone + "\nand then the log went on\n" + gone},
		"cut in fence":  {"```\n" + lines(0, 3) + "\n```\n" + key[6], "```\n" + gone + "\n```\n" + key[6]},
		"cut in quote":  {"> " + strings.Join(key[:3], "\n> ") + "\n> RESULT_critic=CLEAN", "> " + gone + "\n> RESULT_critic=CLEAN"},
		"before a list": {lines(0, 3) + "\n- HIGH: leak\n" + key[6], gone + "\n- HIGH: leak\n" + key[6]},
		"before a verdict": {
			lines(0, 3) + "\nRESULT_verifier=FAIL\n" + key[6], gone + "\nRESULT_verifier=FAIL\n" + key[6],
		},
	} {
		if got := new(secrets.Set).Redact(tc.text); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestRedactKeepsTheClosingLine(t *testing.T) {
	set := newSet(t, []string{"A_TOKEN=" + password, "B_PASSWORD=security-verifier"}, nil)
	text := "Saw " + password + ".\n\n**RESULT_security-verifier=FAIL seen=" + password + " confidence=0.9**\n" +
		`  note="it is ` + password + `" again=` + password + " last=1\n"
	got, err := report.Closing(set.Redact(text), "security-verifier")
	if err != nil {
		t.Fatal(err)
	}
	const gone = "[redacted:A_TOKEN]"
	want := report.Line{Verdict: "FAIL", Fields: map[string]string{
		"seen": gone, "confidence": "0.9", "note": "it is " + gone, "again": gone, "last": "1",
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("closing line (-want +got):\n%s", diff)
	}
}

func TestRedactsSecretsThatTouch(t *testing.T) {
	aws := "AK" + "IA" + seeded(6).text(upper, 16)
	set := newSet(t, []string{"A_TOKEN=abcd1234efgh", "B_TOKEN=34efgh5678ij", "LONG_NAMED_TOKEN=" + password, "C_TOKEN=LONG_NAMED_TOKEN"}, nil)
	for text, want := range map[string]string{
		"abcd1234efgh5678ij": "[redacted A_TOKEN][redacted B_TOKEN]",
		"abcd1234efgh" + aws: "[redacted A_TOKEN][redacted AWS_ACCESS_KEY]",
		password:             "[redacted LONG_NAMED_TOKEN]",
	} {
		if got := set.Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestPlantedSecretNeverSurvives(t *testing.T) {
	for seed := range uint64(200) {
		s := seeded(seed)
		learned := "a1" + s.text(alnum+"!#%&+-/=@^~", 10+s.IntN(40))
		set, err := secrets.New([]string{"APP_SECRET=" + learned}, nil)
		if err != nil {
			t.Fatal(err)
		}
		key := s.key()[:2+s.IntN(6)]
		plants := []string{learned, strings.Join(key, s.pick("\n", "\r\n", `\n`, "\n> ", "\n    ", "\n+", " "))}
		parts := append([]string{learned}, key[1:min(len(key), 5)]...)
		for _, token := range s.tokens() {
			plants, parts = append(plants, token.Value), append(parts, token.Value)
		}
		s.Shuffle(len(plants), func(i, j int) { plants[i], plants[j] = plants[j], plants[i] })

		var text strings.Builder
		for _, plant := range plants {
			text.WriteString(s.text(alnum+" \n`é", s.IntN(30)))
			text.WriteString(s.pick(" ", "\n", "=", `"`, `\n`, "%3D", "\x1b[1;31m", "[redacted ", "\nRESULT_x=") + plant + s.pick(" ", "\n", `"`, "]", ","))
		}
		const closing = "\n\nRESULT_verifier=PASS\n"
		got := set.Redact(text.String() + closing)
		for _, part := range parts {
			if strings.Contains(got, part[len(part)-12:]) {
				t.Fatalf("seed %d: %q survives in %q", seed, part, got)
			}
		}
		if !strings.HasSuffix(got, closing) || set.Redact(got) != got {
			t.Fatalf("seed %d: the closing line is lost, or a second pass changes %q", seed, got)
		}
	}
}

func BenchmarkRedactMegabyte(b *testing.B) {
	set, err := secrets.New([]string{"A_TOKEN=" + password}, nil)
	if err != nil {
		b.Fatal(err)
	}
	for name, unit := range map[string]string{
		"log":     "ok  \texample.com/app/store\t0.012s\n",
		"secrets": password + " RESULT_a=B ",
		"keys":    strings.Join(seeded(7).key(), "\n"),
		"headers": frame("BEGIN"),
		"starts":  "eyJsk-",
	} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				set.Redact(text)
			}
		})
	}
}
