package ecosystem

import "github.com/scrum-cli/scrum/internal/lazy"

type cmake struct{}

var cmakeTesting = lazy.Regexp(`(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\s*\))`)

func (cmake) conventions() conventions {
	return conventions{
		markers:   []string{"CMakeLists.txt"},
		isPart:    func(t *tree) bool { return t.outer != nil },
		manifests: []string{"CMakeLists.txt", "CMakePresets.json", "conanfile.{txt,py}", "conan.lock", "vcpkg.json"},
		tests: union(testDirs, []string{
			"**/{test,tests,test_*,*_test,*_tests,*_unittest,*Test,*Tests}.{c,cc,cpp,cxx,h,hpp}", "**/unittests/**",
		}),
		runners: []string{"ctest"},
	}
}

// detect keeps no build directory between commits: its cache would carry one
// story's options into another's checks.
func (cmake) detect(t *tree) toolchain {
	if !t.has("CMakeLists.txt") {
		return toolchain{}
	}
	// Most projects already ignore this name, and a few keep files under it.
	dir := "build"
	if t.has(dir, "BUILD") {
		dir = "cmake-build"
	}
	found := toolchain{
		confidence: declared,
		name:       "CMake",
		build:      sequence("cmake -S . -B "+dir, "cmake --build "+dir+" --parallel 4"),
		test:       "ctest --test-dir " + dir + " --output-on-failure --no-tests=error",
		tools:      []string{"cmake", "ctest"},
	}
	// Beside a Swift package, it is a second way to build the same code.
	if cmakeTesting().MatchString(t.read("CMakeLists.txt")) && !t.has("Package.swift") {
		found.confidence = native
	}
	return found
}
