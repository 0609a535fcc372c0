package secrets_test

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/internal/redact"
)

func TestMain(m *testing.M) { gittest.Main(m) }

const (
	upper    = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alnum    = upper + "abcdefghijklmnopqrstuvwxyz0123456789"
	base64   = alnum + "+/"
	urlSafe  = alnum + "-_"
	password = "k7Qw2zLp9XvB4nRt"
)

// source makes secrets at run time, so that no scanner finds one in this code.
type source struct{ *rand.Rand }

func seeded(seed uint64) source { return source{rand.New(rand.NewPCG(seed, 0))} }

func (s source) text(alphabet string, length int) string {
	out := make([]byte, length)
	for i := range out {
		out[i] = alphabet[s.IntN(len(alphabet))]
	}
	return string(out)
}

func (s source) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s source) github() string { return "ghp" + "_" + s.text(alnum, 36) }

func (s source) tokens() []redact.Match {
	var tokens []redact.Match
	add := func(name string, parts ...string) {
		tokens = append(tokens, redact.Match{Name: name, Value: strings.Join(parts, "")})
	}
	add("GITHUB_TOKEN", s.github())
	add("GITHUB_TOKEN", "github_", "pat_", s.text(alnum, 22), "_", s.text(alnum, 59))
	add("GITLAB_TOKEN", "glp", "at-", s.text(urlSafe, 20))
	add("ANTHROPIC_KEY", "sk-", "ant-api03-", s.text(urlSafe, 95))
	add("OPENAI_KEY", "sk-", "proj-", s.text(urlSafe, 156))
	add("OPENAI_KEY", "sk-", s.text(alnum, 48))
	add("AWS_ACCESS_KEY", s.pick("AK", "AS"), "IA", s.text(upper+"234567", 16))
	add("GOOGLE_KEY", "AI", "za", s.text(urlSafe, 35))
	add("GOOGLE_SECRET", "GOC", "SPX-", s.text(urlSafe, 28))
	add("GOOGLE_TOKEN", "ya", "29.", s.text(urlSafe, 120))
	add("SLACK_TOKEN", "xo", "xb-", s.text("123456789", 12), "-", s.text(alnum, 24))
	add("SLACK_WEBHOOK", "hooks.slack", ".com/services/T1A/B2B/", s.text(alnum, 24))
	add("STRIPE_KEY", s.pick("sk", "rk"), "_live_", s.text(alnum, 24))
	add("STRIPE_SECRET", "whs", "ec_", s.text(alnum, 32))
	add("NPM_TOKEN", "np", "m_", s.text(alnum, 36))
	add("JWT", "ey", "J", s.text(urlSafe, 33), ".ey", "J", s.text(urlSafe, 60), ".", s.text(urlSafe, 43))
	return tokens
}

func frame(edge string) string { return "-----" + edge + " RSA PRIVATE" + " KEY-----" }

// key returns the lines of a private key: header, five of base64, footer.
func (s source) key() []string {
	lines := []string{frame("BEGIN")}
	for range 4 {
		lines = append(lines, s.text(base64, 64))
	}
	return append(lines, s.text(base64, 10)+"==", frame("END"))
}

func newSet(t *testing.T, environ []string, files gittest.Files) *secrets.Set {
	t.Helper()
	dir := t.TempDir()
	gittest.Write(t, dir, files)
	paths := []string{dir, filepath.Join(dir, "gone")}
	for name := range files {
		paths = append(paths, filepath.Join(dir, name))
	}
	set, err := secrets.New(environ, paths)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func checkFinds(t *testing.T, set *secrets.Set, name, value string) {
	t.Helper()
	if diff := cmp.Diff([]redact.Match{{Name: name, Value: value}}, set.Find(`x = "`+value+`";`)); diff != "" {
		t.Errorf("Find (-want +got):\n%s", diff)
	}
}

func TestShapes(t *testing.T) {
	for _, token := range seeded(1).tokens() {
		checkFinds(t, new(secrets.Set), token.Name, token.Value)
	}
}

func TestOrdinaryTextIsNoSecret(t *testing.T) {
	s := seeded(2)
	for _, text := range []string{
		`"integrity": "sha512-` + s.text(base64, 20) + "AI" + "za" + s.text(alnum, 62) + `==",`,
		"task-" + s.text("0123456789abcdef", 40),
		"risk-admin-dashboard-summary-panel-with-a-very-long-class-name",
		"npm_config_registry npm_package_dependencies_typescript_eslint_parser",
		"AK" + "IAIOSFODNN7EXAMPLE",
		"ghp" + "_" + strings.Repeat("x", 36),
		"postgres://app:" + password + "@localhost/test",
		`const privateKeyHeaderLine = "` + frame("BEGIN") + "\"\nconst privateKeyFooterLine = \"" + frame("END") + `"`,
		frame("BEGIN") + "\n...\n" + frame("END"),
		frame("BEGIN") + "\n-----BEGIN CERTIFICATE-----\n" + s.text(base64, 64) + "\n-----END CERTIFICATE-----",
	} {
		if found := new(secrets.Set).Find(text); len(found) > 0 {
			t.Errorf("found %v in %q", found, text)
		}
	}
}

func TestLearnsFromTheEnvironment(t *testing.T) {
	token, slashed := seeded(3).github(), "/"+seeded(3).text(base64, 39)
	for entry, value := range map[string]string{
		"DB_PASSWORD=" + password:                          password,
		"PGPASSWORD=correct horse battery":                 "correct horse battery",
		"MYSQL_PWD=hunter2x":                               "hunter2x",
		"npm_config__authToken=" + password:                password,
		"SECRET_KEY_BASE=" + password:                      password,
		"MAPS_KEY=" + password:                             password,
		"BILLING_SK=" + password:                           password,
		"FORGE_PAT=" + password:                            password,
		"AUTHORIZATION=Bearer " + password:                 password,
		"AWS_SECRET_ACCESS_KEY=" + slashed:                 slashed,
		"CI_PUSH_TOKEN=" + token:                           token,
		"REDIS_URL=redis://:" + password + "@db:6379":      password,
		"DATABASE_URL=postgres://app:p%40ss9word@db/app":   "p@ss9word",
		"DSN=Server=db;Password=" + password + ";Pooling=": password,
		"API_TOKEN=a1/b2+c3=d4":                            "a1%2Fb2%2Bc3%3Dd4",
		`API_SECRET=a1"b2\c3d4`:                            `a1\"b2\\c3d4`,
	} {
		name, _, _ := strings.Cut(entry, "=")
		checkFinds(t, newSet(t, []string{entry}, nil), name, value)
	}
	checkFinds(t, newSet(t, []string{`SERVICES={"db": {"password": "` + password + `"}}`}, nil), "password", password)
}

func TestLeavesOrdinaryVariablesAlone(t *testing.T) {
	environ := []string{
		"SSH_AUTH_SOCK=/tmp/ssh-a1b2c3d4/agent.42", "DB_PASSWORD_FILE=secrets2/database", "PWD=/home/dev/project1",
		"OLDPWD=/home/dev/project2", "GIT_AUTHOR_NAME=Developer Number 1", "GOOGLE_APPLICATION_CREDENTIALS=/etc/app/account1",
		"CREDENTIALS=config/account1.json", "USE_TOKEN=true", "TOKENIZERS_PARALLELISM=disabled-for-now1", "MAX_OUTPUT_TOKENS=12800000",
		"TOKEN_URL=https://login.test/oauth2", "API_KEY=your-api-key-here", "A_SECRET=<paste it here 1>", "B_SECRET=${OTHER_SECRET2}",
		"C_SECRET=changeme123", "D_SECRET=test-secret-key", "DATABASE_URL=postgres://postgres:postgres@db/app",
		"NEXT_PUBLIC_API_KEY=" + password, "SORT_KEY=created_at_descending", "GIT_ASKPASS=ask-for-password2", "NO_VALUE", "=",
	}
	if found := newSet(t, environ, nil).Find(strings.Join(environ, "\n")); len(found) > 0 {
		t.Errorf("found %v", found)
	}
}

func TestLearnsFromFiles(t *testing.T) {
	key := seeded(4).key()
	utf16 := "\xff\xfe" + strings.Join(strings.Split("TOKEN="+password+"\r\n", ""), "\x00") + "\x00"
	for _, tc := range []struct{ file, content, name, value string }{
		{".env", "\ufeffPORT=1\r\nexport API_TOKEN=" + password + "  # prod\r\n", "API_TOKEN", password},
		{".env", `DB_PASS="a1 \"b2\" #c3" # prod`, "DB_PASS", `a1 "b2" #c3`},
		{".env", "# OLD_SECRET = '" + password + "'", "OLD_SECRET", password},
		{".env", utf16, "TOKEN", password},
		{".env", `SIGNER="` + strings.Join(key, `\n`) + `"`, "SIGNER", key[2]},
		{".npmrc", "//registry.test:4873/:_authToken=" + password, "_authToken", password},
		{"credentials", "[default]\naws_secret_access_key = " + password, "aws_secret_access_key", password},
		{"app.json", `{"a":1,"list":[{"clientSecret":"` + password + `"}]}`, "clientSecret", password},
		{"app.yaml", "db:\n  password: >-\n    " + password + "\n", "password", password},
		{"app.yml", "secrets:\n  stripe: " + password + "\n", "secrets.stripe", password},
		{"broken.yml", "a: [\npassword: " + password + "\n", "password", password},
		{"server.pem", strings.Join(key, "\r\n"), "server.pem", key[3]},
		{"master.key", password + "\n", "master.key", password},
		{"remotes", "https://dev:" + password + "@git.test\n", "remotes", password},
	} {
		t.Run(tc.file, func(t *testing.T) {
			checkFinds(t, newSet(t, nil, gittest.Files{tc.file: tc.content}), tc.name, tc.value)
		})
	}
}

func TestReadsOnlyTheStartOfAFile(t *testing.T) {
	const late = "z9Yx8Wv7Ut6Sr5Qp"
	set := newSet(t, nil, gittest.Files{".env": "A_TOKEN=" + password + strings.Repeat("\n", 1<<20) + "B_TOKEN=" + late})
	if got, want := set.Redact(password+" "+late), "[redacted A_TOKEN] "+late; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
