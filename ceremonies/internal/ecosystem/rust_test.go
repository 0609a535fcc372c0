package ecosystem_test

import "testing"

func cargo(flags string) summary {
	return summary{Name: "Rust", Build: "cargo build --tests" + flags, Test: "cargo test" + flags, Keep: "/target"}
}

func TestRust(t *testing.T) {
	checkDetections(t, []detection{
		{"library", files{"Cargo.toml": "[package]\n"}, cargo("")},
		{"workspace", files{"Cargo.toml": "[workspace]\nmembers = [\"a\"]\n", "Cargo.lock": ""}, cargo(" --workspace --locked")},
		{"workspace without keys", files{"Cargo.toml": "[package]\n[workspace]\n"}, cargo(" --workspace")},
		{"dotted keys", files{"Cargo.toml": "\ufeffworkspace.members = [\"a\"]\r\n"}, cargo(" --workspace")},
		{"members run once", files{"Cargo.toml": "[workspace]\nmembers = ['crates/*']\n", "crates/a/Cargo.toml": ""}, cargo(" --workspace")},
		{"excluded crate", files{"Cargo.toml": "[workspace]\nexclude = ['b']\n", "b/Cargo.toml": ""}, summary{
			Name: "Rust", Keep: "/target /b/target",
			Build: "cargo build --tests --workspace && (cd b && cargo build --tests)", Test: "(cargo test --workspace) && (cd b && cargo test)",
		}},
		{"default members", files{"Cargo.toml": "[workspace]\ndefault-members = [\n\"a\",\n]\n"}, cargo("")},
	})
}

func TestCargoFeatures(t *testing.T) {
	crate := func(commands ...string) files {
		return files{
			"Cargo.toml": "[features]\ndefault = ['std']\nstd = []\njson = []\nnightly = []\nplain = []\n", ci: workflow(commands...),
			"tests/a.rs": "#![cfg(feature = \"json\")]\n#[cfg(feature = \"std\")]\n#[cfg(not(feature = \"plain\"))]\n",
			"src/lib.rs": "#[cfg(all(test, feature = \"nightly\"))]\nmod tests;\n#[cfg(feature = \"plain\")]\nmod plain;\n",
		}
	}
	checkDetections(t, []detection{
		{"all in CI", crate("cargo test", "cargo nextest run --all-features"), cargo(" --all-features")},
		{"the most in CI", crate("cargo test -F std", "cargo test --features 'json plain'"), cargo(" --features json,plain")},
		{"a matrix", files{"Cargo.toml": "", ci: `
on: push
jobs:
  test:
    strategy: {matrix: {features: [a], include: [{features: b}, {rust: nightly, features: c}]}}
    steps: [{run: "cargo test --features ${{ matrix.features }}"}, {run: cargo doc --all-features}]
`}, cargo(" --features a,b")},
		{"in separate runs", crate("cargo test -F plain,std", "cargo test -F json"), summary{
			Name: "Rust", Keep: "/target", Build: "cargo build --tests --features plain,std",
			Test: "(cargo test --features plain,std) && (cargo test --features json)",
		}},
		{"named by the workflow", files{"Cargo.toml": "", ci: "env: {CARGO: cargo}\n" + workflow("${{ env.CARGO }} test -F a")}, cargo(" --features a")},
		{"only on nightly", crate("cargo test", "cargo +nightly test --all-features"), cargo("")},
		{"only without the defaults", crate("cargo test --no-default-features --features plain"), cargo("")},
		{"also with none", crate("cargo test -F json", "cargo test --lib --no-default-features"), summary{
			Name: "Rust", Keep: "/target", Build: "cargo build --tests --features json",
			Test: "(cargo test --features json) && (cargo test --lib --no-default-features)",
		}},
		{"no word from CI", crate(), cargo(" --features json")},
	})
	checkExtras(t, []extras{{name: "are named", files: crate("cargo test"), leftOut: []string{"the feature json and the feature nightly"}}})
}

func TestRustGates(t *testing.T) {
	checkExtras(t, []extras{
		{name: "configured", files: files{"Cargo.toml": "[lints.clippy]\n", "rustfmt.toml": ""}, gates: []string{
			"format: cargo fmt --all --check", "lint: cargo clippy --workspace --all-targets -- -D warnings",
		}},
		{name: "in a shared workflow", files: files{"Cargo.toml": "", ci: "jobs: {a: {uses: org/ci/.github/workflows/fmt.yml@main}}"}, gates: []string{
			"format: cargo fmt --all --check",
		}},
		{name: "as in CI", files: files{"Cargo.toml": "", ci: workflow("cargo fmt", "cargo clippy --fix", "cargo clippy -- -D clippy::all")}, gates: []string{
			"format: cargo fmt --all --check", "lint: cargo clippy -- -D clippy::all",
		}},
		{
			name:    "member that is not tested by default",
			files:   files{"Cargo.toml": "[workspace]\nmembers = ['a', 'b']\ndefault-members = ['a']\n", "a/Cargo.toml": "", "b/Cargo.toml": ""},
			leftOut: []string{"b/"},
		},
	})
}
