package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Scratch opens the directories for temporary files and the build tools' caches,
// and keeps the rest of the home directory closed even if it lies in one of those.
// It makes the missing caches of installed tools, which could not do so themselves.
func Scratch() []Rule {
	open := temporaryDirs()
	for _, tool := range tools() {
		if slices.ContainsFunc(tool.programs, installed) {
			EnsureDirs(tool.caches...)
		}
		open = append(open, tool.caches...)
	}
	return append(ReadOnly(os.Getenv("HOME")), Writable(open...)...)
}

func temporaryDirs() []string { return []string{"/tmp", "/var/tmp", os.TempDir()} }

// EnsureDirs makes the directories that are missing. One that cannot be made is left
// for whoever needs it to report.
func EnsureDirs(dirs ...string) {
	for _, dir := range dirs {
		if filepath.IsAbs(dir) {
			_ = os.MkdirAll(dir, 0o700)
		}
	}
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// tool is a family of programs, and where they keep downloads and build results.
// No directory on a PATH is among those: what a job installs there would outlive it.
type tool struct {
	programs, caches []string
}

func tools() []tool {
	home := os.Getenv("HOME")
	at := func(variable, usual string) string { return cmp.Or(os.Getenv(variable), filepath.Join(home, usual)) }
	cache, data := at("XDG_CACHE_HOME", ".cache"), at("XDG_DATA_HOME", ".local/share")
	ofGo := goSettings()
	goPath := filepath.SplitList(cmp.Or(ofGo("GOPATH"), filepath.Join(home, "go")))[0]
	npmCache := cmp.Or(os.Getenv("npm_config_cache"), os.Getenv("NPM_CONFIG_CACHE"), settingsIn(filepath.Join(home, ".npmrc"))["cache"], "~/.npm")
	pnpm, cargo := cmp.Or(os.Getenv("PNPM_HOME"), filepath.Join(data, "pnpm")), at("CARGO_HOME", ".cargo")

	return []tool{
		{[]string{"sh"}, []string{cache}},
		{[]string{"go"}, []string{goPath + "/pkg", ofGo("GOMODCACHE"), ofGo("GOCACHE"), ofGo("GOTMPDIR")}},
		{[]string{"npm"}, []string{FromHome(npmCache), os.Getenv("COREPACK_HOME")}},
		{[]string{"pnpm"}, []string{pnpm + "/store", pnpm + "/.tools", filepath.Join(at("XDG_STATE_HOME", ".local/state"), "pnpm")}},
		{[]string{"yarn"}, []string{at("YARN_GLOBAL_FOLDER", ".yarn/berry"), os.Getenv("YARN_CACHE_FOLDER")}},
		{[]string{"bun"}, []string{at("BUN_INSTALL", ".bun") + "/install/cache"}},
		{[]string{"uv"}, []string{data + "/uv/python", os.Getenv("UV_CACHE_DIR")}},
		{[]string{"pip", "pip3"}, []string{os.Getenv("PIP_CACHE_DIR")}},
		{[]string{"cargo"}, []string{cargo + "/registry", cargo + "/git"}},
		{[]string{"javac"}, []string{home + "/.m2/repository", home + "/.m2/wrapper", at("GRADLE_USER_HOME", ".gradle")}},
		{nil, []string{at("CCACHE_DIR", ".ccache"), home + "/.ivy2", home + "/.nuget/packages"}},
	}
}

// goSettings returns a function that reads one of Go's settings, as `go env` would.
func goSettings() func(name string) string {
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), FromHome("~/.config"))
	file := settingsIn(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go/env")))
	return func(name string) string { return cmp.Or(os.Getenv(name), file[name]) }
}

// FromHome expands a leading "~/".
func FromHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}

// settingsIn reads the lines of the form name=value, if there is such a file.
func settingsIn(path string) map[string]string {
	settings := map[string]string{}
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		name, value, _ := strings.Cut(line, "=")
		settings[strings.TrimSpace(name)] = strings.Trim(value, " \t\r\n\"")
	}
	return settings
}
