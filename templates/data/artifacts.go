package data

import (
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/artifacts"
)

// Artifacts are the files that agents left in SCRUM_ARTIFACTS.
type Artifacts struct {
	Files []Artifact
	// Omitted names each file that was left out, with the reason.
	Omitted []string
}

// Artifact is one such file.
type Artifact struct {
	Role Role
	// Path leads to it from the evidence summary or the audit. Size is as in "12 KiB".
	Name, Path, Size string
}

func newArtifacts(sets artifacts.Sets) Artifacts {
	return Artifacts{Files: immutable.Map(sets.All(), newArtifact), Omitted: sets.Omitted()}
}

func newArtifact(a artifacts.Artifact) Artifact {
	return Artifact{Role: Role(a.Role), Name: a.Name, Path: a.Path(), Size: artifacts.FormatSize(a.Size)}
}
