// Package hubtest runs the fake GitHub for a test, and validates each REST request
// and reply against GitHub's OpenAPI description. That proves their shapes, and not
// that the fake behaves as GitHub does.
//
// openapi.json is cut from @octokit/openapi 24.0.0, under the licence in
// openapi.LICENSE. After adding a route to the fake, cut it again from here:
//
//	npm pack @octokit/openapi
//	tar -xzOf octokit-openapi-*.tgz package/generated/api.github.com.json | go run ./trim >new.json
//	mv new.json openapi.json && rm octokit-openapi-*.tgz
package hubtest

import (
	_ "embed" // for the description
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/scrum-cli/scrum/internal/fakehub"
)

//go:embed openapi.json
var descriptionJSON []byte

var description = sync.OnceValues(func() (*openapi3.T, error) {
	return openapi3.NewLoader().LoadFromData(descriptionJSON)
})

// Start runs an empty hub until the test ends. The test fails if a request or a
// reply breaks the description, if the hub has an Err, or if an injected fault was
// never triggered. The caller passes on [fakehub.Hub.Environ].
func Start(tb testing.TB) *fakehub.Hub {
	tb.Helper()
	hub, err := fakehub.Start(tb.TempDir(), validate(func(err error) { tb.Error(err) }))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := hub.Close(); err != nil {
			tb.Error(err)
		}
		if left := hub.UnusedFaults(); len(left) > 0 {
			tb.Errorf("faults that were never triggered: %+v", left)
		}
	})
	return hub
}

// validate returns middleware for [fakehub.Start] that reports each violation of the
// description. Injected faults and 304s are made outside it, and the body of a
// refusal is checked only where the description has one.
func validate(report func(error)) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			reply := httptest.NewRecorder()
			if err := exchange(next, reply, r); err != nil {
				report(fmt.Errorf("%s %s breaks GitHub's description: %.2000s", r.Method, r.URL.Path, err.Error()))
			}
			maps.Copy(w.Header(), reply.Header())
			w.WriteHeader(reply.Code)
			_, _ = reply.Body.WriteTo(w)
		})
	}
}

func exchange(next http.Handler, reply *httptest.ResponseRecorder, r *http.Request) error {
	request, err := describe(r)
	if err == nil {
		err = openapi3filter.ValidateRequest(r.Context(), request)
	}
	next.ServeHTTP(reply, r)
	if err != nil {
		return err
	}
	return openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: reply.Code, Header: reply.Header(), Body: io.NopCloser(strings.NewReader(reply.Body.String())),
		Options: &openapi3filter.Options{IncludeResponseStatus: reply.Code < http.StatusBadRequest},
	})
}

var parameter = regexp.MustCompile(`\{(\w+)\}`)

// describe finds the operation by the pattern that the hub routed with.
func describe(r *http.Request) (*openapi3filter.RequestValidationInput, error) {
	doc, err := description()
	if err != nil {
		return nil, err
	}
	_, path, _ := strings.Cut(r.Pattern, "/api/v3")
	item := doc.Paths.Value(path)
	if item == nil || item.GetOperation(r.Method) == nil {
		return nil, fmt.Errorf("openapi.json has no %s", path)
	}
	values := map[string]string{}
	for _, name := range parameter.FindAllStringSubmatch(path, -1) {
		values[name[1]] = r.PathValue(name[1])
	}
	return &openapi3filter.RequestValidationInput{
		Request: r, PathParams: values, Options: &openapi3filter.Options{SkipSettingDefaults: true},
		Route: &routers.Route{Spec: doc, Path: path, PathItem: item, Method: r.Method, Operation: item.GetOperation(r.Method)},
	}, nil
}
