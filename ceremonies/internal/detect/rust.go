package detect

func rust(t *tree) toolchain {
	if !t.has("Cargo.toml") {
		return toolchain{}
	}
	var scope, locked string
	var manifest struct {
		Workspace *struct {
			DefaultMembers []string `toml:"default-members"`
		}
	}
	t.readTOML("Cargo.toml", &manifest)
	// Cargo tests only the root package of a workspace, unless it is told
	// otherwise or the workspace names its own default.
	if manifest.Workspace != nil && len(manifest.Workspace.DefaultMembers) == 0 {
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
