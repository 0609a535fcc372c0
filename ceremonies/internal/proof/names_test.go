package proof

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/scrum-cli/scrum/ceremonies/job"
)

func TestFindNamedTests(t *testing.T) {
	finder := testFinder{tree: fstest.MapFS{}, files: []string{"test/cart.test.js", "tests/test_cart.py"}, tests: []job.TestResult{
		{Suite: "Cart > .add()", Name: "keeps order", File: "test/cart.test.js"},
		{Suite: "Cart > .remove()", Name: "keeps order", File: "test/cart.test.js"},
		{Suite: "tests/test_cart.py::TestCart", Name: "test_sum[1-2]", File: "tests/test_cart.py"},
		{Suite: "tests/test_cart.py::TestCart", Name: "test_sum[3-4]", File: "tests/test_cart.py"},
		{Suite: "src/lib.rs (doc)", Name: "total", File: "src/lib.rs"},
	}}
	for name, want := range map[string][]int{
		"Cart .add() keeps order":                            {0},
		"test/cart.test.js > Cart > .remove() > keeps order": {1},
		"Cart › .add() › keeps order":                        {0},
		"keeps order":                                        {0, 1},
		"Cart > .add()":                                      {0},
		"cart.test.js":                                       {0, 1},
		"tests/test_cart.py::TestCart::test_sum[3-4]":        {3},
		"test_sum (tests.test_cart.TestCart.test_sum)":       {2, 3},
		"tests/test_cart.py::TestCart":                       {2, 3},
		"Cart > .clear() > keeps order":                      nil,
		"test/cart.test.js > Cart":                           {0, 1},
		"src/lib.rs - total (line 5)":                        {4},
		"test_sum_cart":                                      nil,
		"keeps order of zebras":                              nil,
		"tests/test_cart.py::test_sum[5-6]":                  nil,
		"tests/test_other.py::test_sum":                      nil,
		"—":                                                  nil,
	} {
		var got []int
		for _, test := range finder.find(name) {
			got = append(got, slices.Index(finder.tests, test))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: found %v, want %v", name, got, want)
		}
	}
}
