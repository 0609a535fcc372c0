package ecosystem_test

import "testing"

func TestJVM(t *testing.T) {
	const jar = "gradle/wrapper/gradle-wrapper.jar"
	maven := func(tool string) summary { return summary{Name: "Maven", Test: tool + " --batch-mode test"} }
	gradle := func(tool string) summary {
		return summary{Name: "Gradle", Test: tool + " --no-daemon --console=plain -Pkotlin.compiler.execution.strategy=in-process test"}
	}
	checkDetections(t, []detection{
		{"maven", files{"pom.xml": ""}, maven("mvn")},
		{"maven wrapper", files{"pom.xml": "", "mvnw": "#!", ".mvn/wrapper/maven-wrapper.properties": ""}, maven("./mvnw")},
		{"gradle wrapper", files{"build.gradle.kts": "", "gradlew": "#!", jar: ""}, gradle("./gradlew")},
		{"wrapper not executable", files{"settings.gradle": "", "gradlew": "", jar: ""}, gradle("sh ./gradlew")},
		{"wrapper without its jar", files{"build.gradle": "", "gradlew": "#!"}, gradle("gradle")},
		{"modules run once", files{"pom.xml": "<module>a</module>", "a/pom.xml": "", "a/src/test/A.java": ""}, maven("mvn")},
		{"both", files{"pom.xml": "", "build.gradle": ""}, maven("mvn")},
		{"both, with a gradle wrapper", files{"pom.xml": "", "build.gradle": "", "gradlew": "#!", jar: ""}, gradle("./gradlew")},
	})
}
