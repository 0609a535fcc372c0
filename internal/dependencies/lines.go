package dependencies

import (
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
)

func parseGoMod(content []byte) ([]Dependency, error) {
	var found []Dependency
	// block is the directive whose parentheses the line is in.
	block := ""
	for line := range strings.Lines(string(content)) {
		code, comment, _ := strings.Cut(line, "//")
		words := strings.Fields(strings.Replace(code, "(", " ( ", 1))
		switch {
		case len(words) == 2 && words[1] == "(":
			block = words[0]
		case len(words) == 1 && words[0] == ")":
			block = ""
		case len(words) == 2 && block == "require":
			found = append(found, goModule(words[0], words[1], comment))
		case len(words) == 3 && block == "" && words[0] == "require":
			found = append(found, goModule(words[1], words[2], comment))
		}
	}
	return found, nil
}

func goModule(name, version, comment string) Dependency {
	module := Dependency{Name: strings.Trim(name, `"`), Version: version}
	if strings.HasPrefix(strings.TrimSpace(comment), "indirect") {
		module.Group = "indirect"
	}
	return module
}

var (
	gem = lazy.Regexp(`(?m)^\s*(?:gem|\w+\.add_(?:runtime_|development_)?dependency)[\s(]+["']([^"'\n]+)["'](?:\s*,\s*["']([^"'\n]+)["'])?`)
	// gradleModule matches coordinates, or a name from the version catalog.
	gradleModule = lazy.Regexp(`(?m)^\s*(?:\w*(?:[iI]mplementation|[aA]pi|Only|Processor)|kapt|ksp|classpath)[\s(]+(?:platform\()?` +
		`(?:["']([^"':\s]+:[^"':\s]+)(?::([^"'\s]+))?["']|(libs\.[\w.]+))`)
	xmlComment      = lazy.Regexp(`(?s)<!--.*?-->`)
	mavenDependency = lazy.Regexp(`(?s)<dependency>(.*?)(?:<exclusions>.*?</exclusions>(.*?))?</dependency>`)
	nuGetPackage    = lazy.Regexp(`<PackageReference\s[^>]*>`)
)

func parseGems(content []byte) ([]Dependency, error) {
	var found []Dependency
	for _, m := range gem().FindAllStringSubmatch(string(content), -1) {
		found = append(found, Dependency{Name: m[1], Version: m[2]})
	}
	return found, nil
}

func parseGradle(content []byte) ([]Dependency, error) {
	var found []Dependency
	for _, m := range gradleModule().FindAllStringSubmatch(string(content), -1) {
		found = append(found, Dependency{Name: m[1] + m[3], Version: m[2]})
	}
	return found, nil
}

func parseMaven(content []byte) ([]Dependency, error) {
	var found []Dependency
	for _, m := range mavenDependency().FindAllStringSubmatch(xmlComment().ReplaceAllString(string(content), ""), -1) {
		element := func(name string) string { return between(m[1]+m[2], "<"+name+">", "<") }
		found = append(found, Dependency{Name: element("groupId") + ":" + element("artifactId"), Version: element("version"), Group: element("scope")})
	}
	return found, nil
}

func parseNuGet(content []byte) ([]Dependency, error) {
	var found []Dependency
	for _, tag := range nuGetPackage().FindAllString(xmlComment().ReplaceAllString(string(content), ""), -1) {
		found = append(found, Dependency{Name: between(tag, `Include="`, `"`), Version: between(tag, `Version="`, `"`)})
	}
	return found, nil
}

// between returns what follows the first start up to the next end, or "".
func between(text, start, end string) string {
	_, rest, _ := strings.Cut(text, start)
	inner, _, _ := strings.Cut(rest, end)
	return strings.TrimSpace(inner)
}
