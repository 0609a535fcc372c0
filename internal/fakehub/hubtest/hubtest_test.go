package hubtest

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestValidateCatchesViolations(t *testing.T) {
	const pulls = "/api/v3/repos/{owner}/{repo}/pulls"
	for _, c := range []struct{ method, pattern, request, reply, want string }{
		{"GET", pulls, "", "[]", ""},
		{"GET", pulls, "", `[{"number": 1}]`, "is missing"},
		{"POST", pulls, `{"head": "topic"}`, "{}", `"base" is missing`},
		{"POST", pulls, `{"head": "topic", "base": "main"}`, "{}", "status is not supported"},
		{"POST", pulls + "/{pull_number}/reviews", `{"event": "COMMENTED"}`, "{}", "allowed values"},
		{"GET", pulls + "/{pull_number}/none", "", "{}", "openapi.json has no"},
	} {
		var breach error
		mux := http.NewServeMux()
		mux.Handle(c.method+" "+c.pattern, validate(func(err error) { breach = err })(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, c.reply)
		})))
		path := strings.NewReplacer("{owner}", "o", "{repo}", "r", "{pull_number}", "1").Replace(c.pattern)
		request := httptest.NewRequest(c.method, path, strings.NewReader(c.request))
		request.Header.Set("Content-Type", "application/json")
		mux.ServeHTTP(httptest.NewRecorder(), request)
		if (breach == nil) != (c.want == "") || !strings.Contains(cmp.Or(breach, errors.New("")).Error(), c.want) {
			t.Errorf("%s %s: breach = %v, want %q", c.method, path, breach, c.want)
		}
	}
}
