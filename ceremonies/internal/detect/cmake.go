package detect

import "regexp"

var cmakeTesting = regexp.MustCompile(`(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\s*\))`)

// cmake keeps no build folder between commits: its cache would carry one
// story's options into another's checks.
func cmake(t *tree) toolchain {
	if !t.has("CMakeLists.txt") {
		return toolchain{}
	}
	// Most projects already ignore this name, and a few keep files under it.
	dir := "build"
	if t.has(dir, "BUILD") {
		dir = "cmake-build"
	}
	found := toolchain{
		evidence: declared,
		name:     "CMake",
		build:    sequence("cmake -S . -B "+dir, "cmake --build "+dir+" --parallel 4"),
		test:     "ctest --test-dir " + dir + " --output-on-failure --no-tests=error",
		tests:    cTests,
	}
	if cmakeTesting.MatchString(t.read("CMakeLists.txt")) {
		found.evidence = native
	}
	return found
}
