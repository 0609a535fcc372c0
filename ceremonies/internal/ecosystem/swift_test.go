package ecosystem_test

import "testing"

func TestSwift(t *testing.T) {
	checkDetections(t, []detection{
		{"also built with CMake", files{"Package.swift": ".testTarget(", "CMakeLists.txt": "include(CTest)"}, summary{
			Name: "Swift", Build: "swift build", Test: "swift test", Keep: "/.build",
		}},
	})
	checkExtras(t, []extras{
		{name: "gates", files: files{"Package.swift": ".testTarget(", ".swiftlint.yml": ""}, gates: []string{"lint: swiftlint"}},
	})
}
