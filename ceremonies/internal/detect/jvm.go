package detect

// jvm picks one of Maven and Gradle: where both are there, they build the same
// code. Neither gets a build check, since their tests compile every module.
func jvm(t *tree) toolchain {
	hasMaven := t.has("pom.xml")
	hasGradle := t.has("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
	maven, gradle := "mvn", "gradle"
	if t.has("mvnw") && t.has(".mvn/wrapper/maven-wrapper.properties") {
		maven = t.script("mvnw")
	}
	// An ignore rule for jars often keeps the wrapper's own out of the tree.
	wrapsGradle := t.has("gradlew") && t.has("gradle/wrapper/gradle-wrapper.jar")
	if wrapsGradle {
		gradle = t.script("gradlew")
	}
	switch {
	case hasGradle && (wrapsGradle || !hasMaven):
		// Kotlin's compiler starts a daemon of its own, whatever Gradle is told.
		const flags = "--no-daemon --console=plain -Pkotlin.compiler.execution.strategy=in-process"
		return toolchain{evidence: native, name: "Gradle", test: words(gradle, flags, "test"), tests: jvmTests}
	case hasMaven:
		return toolchain{evidence: native, name: "Maven", test: words(maven, "--batch-mode test"), tests: jvmTests}
	}
	return toolchain{}
}
