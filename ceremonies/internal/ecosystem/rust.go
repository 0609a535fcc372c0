package ecosystem

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/shell"
)

type rust struct{}

var rustLinters = []linter{
	{
		kind: formatGate, tool: "cargo fmt", args: "--all --check", checkFlags: []string{"--check"},
		configs: "{,.}rustfmt.toml", workflows: []string{"fmt", "rustfmt"},
	},
	{
		kind: lintGate, tool: "cargo clippy", args: "--workspace --all-targets -- -D warnings",
		configs: "{,.}clippy.toml", tables: []string{"Cargo.toml:lints.clippy]"}, workflows: []string{"clippy"},
	},
}

var rustTestFile = lazy.Regexp(`(?:^|/)tests/.*\.rs$|(?:^|/)tests\.rs$`)

func (rust) conventions() conventions {
	return conventions{
		markers:   []string{"Cargo.toml"},
		manifests: []string{"Cargo.{toml,lock}", "rust-toolchain{,.toml}"},
		tests:     []string{"**/tests/**", "**/testdata/**", "**/{tests,*_test,*_tests}.rs", "**/*.snap"},
		testFile:  rustTestFile,
		runners:   []string{"cargo test"},
		linters:   rustLinters,
	}
}

// cargoManifest is what is read of Cargo.toml. A table that is missing is nil.
type cargoManifest struct {
	Features map[string][]string
	Test     []struct {
		Features []string `toml:"required-features"`
	}
	Workspace *struct {
		Members, Exclude []string
		DefaultMembers   []string `toml:"default-members"`
	}
}

func readCargo(t *tree) cargoManifest {
	return parsed(t, "Cargo.toml", func() (manifest cargoManifest) {
		t.readTOML("Cargo.toml", &manifest)
		return manifest
	})
}

func (r rust) detect(t *tree) toolchain {
	if !t.has("Cargo.toml") {
		return toolchain{}
	}
	manifest := readCargo(t)
	if root := t.enclosing(r.hasMember); root != nil && manifest.Workspace == nil {
		dir, _ := below(root.dir, t.dir)
		if testsAllMembers(root) || isListed(readCargo(root).Workspace.DefaultMembers, dir) {
			return toolchain{confidence: native, name: "Rust", testedAbove: true}
		}
		return toolchain{confidence: declared, name: "Rust", obstacle: "it is not among the workspace's default members"}
	}
	scope := when(manifest.Workspace != nil && testsAllMembers(t), "--workspace")
	features, left := cargoFeatures(t, manifest)
	flags := words(scope, when(t.has("Cargo.lock"), "--locked"))
	tests := immutable.Map(features, func(flag string) string { return words("cargo test", flags, flag) })
	tests = append(tests, testsWithoutDefaults(t)...)
	return toolchain{
		confidence: native,
		name:       "Rust",
		// Benchmarks often need an unstable compiler, so --all-targets would fail.
		build:    words("cargo build --tests", flags, features[0]),
		test:     tests[0],
		variants: tests[1:min(len(tests), maxRuns)],
		gates:    t.lint(rustLinters, ""),
		keep:     []string{"/target"},
		tools:    []string{"cargo"},
		leftOut:  left,
	}
}

var withoutDefaults = lazy.Regexp(`^cargo test(?: --(?:locked|workspace|all|verbose|lib|tests|no-default-features))+$`)

// testsWithoutDefaults returns the run of CI that has every feature off, if there is one.
func testsWithoutDefaults(t *tree) []string {
	for _, c := range t.invocations("cargo test") {
		if line := words(c.args...); c.inCI && !c.special && c.dir == t.dir && hasFlag(c.args, "--no-default-features") && withoutDefaults().MatchString(line) {
			return []string{line}
		}
	}
	return nil
}

// hasMember reports whether a workspace has a crate. Cargo refuses one below it
// that is neither a member nor excluded, so only the exclusions matter.
func (rust) hasMember(root *tree, dir string) bool {
	workspace := readCargo(root).Workspace
	if workspace == nil {
		return false
	}
	return isListed(workspace.Members, dir) || !slices.ContainsFunc(workspace.Exclude, func(excluded string) bool {
		return isListed([]string{excluded, path.Join(excluded, "**")}, dir)
	})
}

// reachesCrate reports whether a call is for the whole workspace that has the crate in dir.
func reachesCrate(top *tree, c call, dir string) bool {
	member, inside := below(c.dir, dir)
	return inside && hasFlag(c.args, "--workspace", "--all") && readCargo(top.at(dir)).Workspace == nil && rust{}.hasMember(top.at(c.dir), member)
}

// testsAllMembers respects a workspace's own default, unless its CI does not.
func testsAllMembers(root *tree) bool {
	return len(readCargo(root).Workspace.DefaultMembers) == 0 ||
		slices.ContainsFunc(root.invocations("cargo test"), func(c call) bool { return !c.special && hasFlag(c.args, "--workspace", "--all") })
}

// sampledRustFiles is how many source files are read for the features that hold tests.
const sampledRustFiles = 200

var (
	rustSource      = lazy.Regexp(`\.rs$`)
	rustCfg         = lazy.Regexp(`#!?\[cfg\((.*)\)\]`)
	rustTestCfg     = lazy.Regexp(`#\[cfg\((.*\btest\b.*)\)\]|#\[cfg\((.*)\)\]\s*#\[(?:cfg\(test\)|(?:\w+::)?test)\]|#\[(?:cfg\(test\)|(?:\w+::)?test)\]\s*#\[cfg\((.*)\)\]`)
	rustFeature     = lazy.Regexp(`(not\()?feature\s*=\s*"([\w-]+)"`)
	unusableFeature = lazy.Regexp(`nightly|\$`)
	// riskyFeature needs an unstable compiler or a service, to judge by its name.
	riskyFeature = lazy.Regexp(`(?i)nightly|unstable|simd|bench|integration|e2e|live|online|network|docker|postgres|mysql|redis|gpu|cuda|no[-_]std`)
)

// cargoFeatures returns the flag for features of each run of the tests, and names the
// features that hold tests and stay off. The first run has the most that the project
// tests with. Where the project does not say, the harmless ones are turned on.
func cargoFeatures(t *tree, manifest cargoManifest) (flags []string, left []LeftOut) {
	calls := t.invocations("cargo test")
	ordinary := immutable.Filter(calls, func(c call) bool { return !c.special && !narrowsCargoTest(c) })
	if slices.ContainsFunc(ordinary, hasAllFeatures) {
		return []string{"--all-features"}, nil
	}
	tested := testedFeatures(t, ordinary)
	runs := [][]string{tested[0]}
	for _, feature := range featuresWithTests(t, manifest) {
		enables := func(features []string) bool {
			return slices.Contains(manifest.enabledBy(append([]string{"default"}, features...)), feature)
		}
		switch other := slices.IndexFunc(tested, enables); {
		case slices.ContainsFunc(runs, enables):
		case other >= 0 && len(runs) < maxRuns:
			runs = append(runs, tested[other])
		case len(calls) == 0 && !riskyFeature().MatchString(feature):
			runs[0] = append(runs[0], feature)
		default:
			left = append(left, LeftOut{"the feature " + feature, "its tests may need other features off, a service or an unstable compiler"})
		}
	}
	return immutable.Map(runs, func(features []string) string {
		return when(len(features) > 0, shell.Join("--features", strings.Join(features, ",")))
	}), left
}

func hasAllFeatures(c call) bool { return hasFlag(c.args, "--all-features") }

// testedFeatures returns the sets of features that calls use, the largest first. There is at least one.
func testedFeatures(t *tree, calls []call) [][]string {
	sets := [][]string{nil}
	for _, c := range calls {
		if features := flagItems(c.args, "--features", "-F"); !unusableFeature().MatchString(words(features...)) {
			sets = append(sets, features)
		}
	}
	// Features may exclude each other, unless the project is seen to build with all.
	if slices.ContainsFunc(t.invocations("cargo"), hasAllFeatures) {
		return [][]string{union(sets...)}
	}
	slices.SortStableFunc(sets, func(a, b []string) int { return len(b) - len(a) })
	return sets
}

// narrowsCargoTest reports whether a run's features may suit only a part of the tests.
func narrowsCargoTest(c call) bool {
	return hasFlag(c.args, "--no-default-features", "--no-run", "--test") || len(flagValues(c.args, "-p", "--package", "--target", "--exclude")) > 0
}

// enabledBy returns the features that some others turn on, themselves included.
func (m cargoManifest) enabledBy(features []string) []string {
	for i := 0; i < len(features); i++ {
		features = union(features, m.Features[features[i]])
	}
	return features
}

func featuresWithTests(t *tree, manifest cargoManifest) []string {
	if len(manifest.Features) == 0 {
		return nil
	}
	held := map[string]bool{}
	for _, test := range manifest.Test {
		for _, feature := range test.Features {
			held[feature] = true
		}
	}
	files := t.matching(rustSource())
	for _, file := range files[:min(len(files), sampledRustFiles)] {
		pattern := rustTestCfg()
		if rustTestFile().MatchString(file) {
			pattern = rustCfg()
		}
		for _, m := range rustFeature().FindAllStringSubmatch(words(pattern.FindAllString(t.read(file), -1)...), -1) {
			held[m[2]] = held[m[2]] || m[1] == ""
		}
	}
	return immutable.Filter(slices.Sorted(maps.Keys(manifest.Features)), func(feature string) bool { return held[feature] })
}

// tomlPath matches the key with which Cargo, uv and Poetry name a directory.
var tomlPath = lazy.Regexp(`(?m)^(?:[^#\n]*[\s{,.])?path\s*=\s*["']([^"'\n]+)["']`)

func (rust) localPaths(t *tree) []string {
	paths := captures(tomlPath(), t.read("Cargo.toml"))
	if workspace := readCargo(t).Workspace; workspace != nil {
		paths = append(paths, workspace.Members...)
	}
	return paths
}

func (rust) unwrap(t *tree, args []string) ([]call, bool) {
	c := call{args: args}
	switch manifests := flagValues(args, "--manifest-path"); {
	case !c.is("cargo") || len(args) < 2:
	case strings.HasPrefix(args[1], "+"):
		// The arguments may not suit the default compiler.
		return t.runs(slices.Concat([]string{"cargo"}, args[2:], []string{"$"})...)
	case len(manifests) > 0:
		rest := immutable.Filter(args, func(arg string) bool { return arg != manifests[0] && !strings.HasPrefix(arg, "--manifest-path") })
		return t.at(t.path(path.Dir(manifests[0]))).runs(rest...)
	case c.is("cargo nextest") && hasFlag(args, "run"), c.is("cargo llvm-cov") && !hasFlag(args, "report", "clean"), c.is("cargo tarpaulin"):
		return t.runs(append([]string{"cargo", "test"}, args[2:]...)...)
	}
	return nil, false
}
