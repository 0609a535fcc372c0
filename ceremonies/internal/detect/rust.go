package detect

func rust(t *tree) toolchain {
	if !t.has("Cargo.toml") {
		return toolchain{}
	}
	var scope, locked string
	manifest := scanTOML(t.read("Cargo.toml"))
	// Cargo tests only the root package of a workspace, unless it is told
	// otherwise or the workspace names its own default.
	if manifest.hasTable("workspace") && manifest.value("workspace", "default-members") == "" {
		scope = "--workspace"
	}
	if t.has("Cargo.lock") {
		locked = "--locked"
	}
	return toolchain{
		evidence: native,
		name:     "Rust",
		build:    words("cargo build --all-targets", scope, locked),
		test:     words("cargo test", scope, locked),
		tests:    rustTests,
		keep:     []string{"/target"},
	}
}
