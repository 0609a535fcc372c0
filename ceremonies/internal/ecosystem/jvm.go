package ecosystem

import (
	"path"

	"github.com/scrum-cli/scrum/internal/lazy"
)

type jvm struct{}

var (
	gradleFiles = []string{"settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"}
	jvmTestFile = lazy.Regexp(`(?:^|/)src/(?:test|\w+Test)/.*\.(?:java|kt|scala|groovy)$`)
)

func (jvm) conventions() conventions {
	return conventions{
		markers: append([]string{"pom.xml"}, gradleFiles...),
		isPart:  isJVMModule,
		manifests: []string{
			"pom.xml", "{build,settings}.gradle{,.kts}", "gradle.{properties,lockfile}", "*.versions.toml", "{gradle,maven}-wrapper.properties",
		},
		tests:    []string{"**/src/{test,testFixtures,*Test}/**"},
		testFile: jvmTestFile,
		runners:  []string{"mvn", "mvnw", "gradle", "gradlew"},
	}
}

// isJVMModule reports whether the build around a directory includes it. Gradle's
// settings are a program, so any project without settings of its own counts.
func isJVMModule(t *tree) bool {
	if t.outer == nil || t.has("pom.xml") && !t.outer.has("pom.xml") {
		return false
	}
	if t.has("pom.xml") {
		return t.outer.mentions("<module>", "pom.xml")
	}
	return !t.has(gradleFiles[:2]...) || path.Base(t.dir) == "buildSrc" || t.outer.mentions(path.Base(t.dir), gradleFiles[:2]...)
}

// detect picks one of Maven and Gradle: where both are there, they build the same
// code. Neither gets a build check, since their tests compile every module.
func (jvm) detect(t *tree) toolchain {
	// An ignore rule for jars often keeps the wrapper's own out of the tree.
	wrapsGradle := t.has("gradlew") && t.has("gradle/wrapper/gradle-wrapper.jar")
	var found toolchain
	switch hasMaven := t.has("pom.xml"); {
	case t.has(gradleFiles...) && (wrapsGradle || !hasMaven):
		found = gradle(t, wrapsGradle)
	case hasMaven:
		found = maven(t)
	default:
		return toolchain{}
	}
	// One below the top is often only the Android shell of an app.
	if found.confidence = native; t.dir != "." && !t.has("src/test") && !t.hasAny(jvmTestFile()) {
		found.confidence, found.gates = declared, nil
	}
	return found
}

func gradle(t *tree, wrapped bool) toolchain {
	program, tools := "gradle", []string{"java", "gradle"}
	if wrapped {
		program, tools = t.script("gradlew"), tools[:1]
	}
	// Kotlin's compiler starts a daemon of its own, whatever Gradle is told.
	program += " --no-daemon --console=plain -Pkotlin.compiler.execution.strategy=in-process"
	found := toolchain{name: "Gradle", test: program + " test", tools: tools}
	if t.mentions("spotless", gradleFiles...) {
		found.gates = []gate{{kind: formatGate, tool: "spotless", command: program + " spotlessCheck"}}
	}
	return found
}

func maven(t *tree) toolchain {
	program, tools := "mvn", []string{"java", "mvn"}
	if t.has("mvnw") && t.has(".mvn/wrapper/maven-wrapper.properties") {
		program, tools = t.script("mvnw"), tools[:1]
	}
	found := toolchain{name: "Maven", test: program + " --batch-mode test", tools: tools}
	if t.mentions("spotless-maven-plugin", "pom.xml") {
		found.gates = []gate{{kind: formatGate, tool: "spotless", command: program + " --batch-mode spotless:check"}}
	}
	return found
}
