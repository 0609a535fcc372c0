package ecosystem_test

import "testing"

func TestCMake(t *testing.T) {
	const makefile = "test:\n\t./run\n"
	cmake := func(dir string) summary {
		return summary{
			Name:  "CMake",
			Build: "cmake -S . -B " + dir + " && cmake --build " + dir + " --parallel 4",
			Test:  "ctest --test-dir " + dir + " --output-on-failure --no-tests=error",
		}
	}
	checkDetections(t, []detection{
		{"plain", files{"CMakeLists.txt": ""}, cmake("build")},
		{"build is taken", files{"CMakeLists.txt": "", "build/ci.sh": ""}, cmake("cmake-build")},
		{"ctest before make", files{"CMakeLists.txt": "include(CTest)", "Makefile": makefile}, cmake("build")},
		{"make has the tests", files{"CMakeLists.txt": "# enable_testing()", "Makefile": makefile}, summary{Name: "Make", Test: "make test"}},
	})
}
