package manifest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/format"
	"github.com/scrum-cli/scrum/sprints/gates"
)

// Digest is the SHA-256 of a file's bytes, as "sha256:" and hexadecimal digits.
type Digest string

// DigestOf returns the digest of a file's content.
func DigestOf(content []byte) Digest {
	return Digest(fmt.Sprintf("sha256:%x", sha256.Sum256(content)))
}

// Encode returns the manifest as it is committed.
func (m Manifest) Encode() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(m)
	return text.Bytes(), err
}

// Parse reads a manifest that anyone may have written, and refuses one
// from a newer release with a [*NewerError]. In what it returns, every
// commit is a full id, which git cannot take for an option or a name, and every
// story's merge is of a story that is listed. Nothing is known yet about whether it is true.
func Parse(data []byte) (Manifest, error) {
	// A newer format may have changed any other field's type.
	var version struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &version); err != nil {
		return Manifest{}, fmt.Errorf("it is not a manifest: %w", err)
	}
	switch {
	case version.Format > format.Manifest:
		return Manifest{}, &format.NewerError{"manifest", version.Format, format.Manifest}
	case version.Format < 1:
		return Manifest{}, errors.New("it is not a manifest: it states no format")
	}
	var m Manifest
	if err := json.Unmarshal(data, &m); err != nil {
		return Manifest{}, fmt.Errorf("it is not a manifest: %w", err)
	}
	m.upgrade()
	if err := m.Rules.Pipelines.Validate(); err != nil {
		return Manifest{}, err
	}
	if err := m.checkIDs(); err != nil {
		return Manifest{}, err
	}
	return m, m.checkStories()
}

// upgrade fills in what a manifest of the first release lacks.
func (m *Manifest) upgrade() {
	if m.Rules.Pipelines == nil {
		m.Rules = sprints.FirstRules().For(sprints.ForSprint, m.Settings.Remote)
	}
	for i, merge := range m.Merges {
		if merge.Kind == Landing && merge.Review == "" {
			m.Merges[i].Review = config.FullReview
		}
	}
	if m.Control.Due != nil {
		return
	}
	// Nothing says to which phases a gate belonged, so one that nobody measured may not have been due.
	for _, reading := range m.Control.Gates {
		if reading.Held {
			due := m.Control.Due[reading.Gate] || isComputed(reading) || reading.Judge(reading.Bound) != gates.Unmeasured
			m.Control.Due = immutable.Set(m.Control.Due, reading.Gate, due)
		}
	}
}

var fullHash = regexp.MustCompile(`^[0-9a-f]{40}$`)

func (m Manifest) checkIDs() error {
	hashes := []sprints.Hash{m.Base, m.Parent, m.Product, m.Audit.Product}
	for _, merge := range m.Merges {
		hashes = append(hashes, merge.Commit, merge.Work)
		if merge.Kind != Adoption || merge.LaneBase != "" {
			hashes = append(hashes, merge.LaneBase)
		}
		if merge.Incoming != "" {
			hashes = append(hashes, merge.Incoming)
		}
	}
	for _, hash := range hashes {
		if !fullHash.MatchString(string(hash)) {
			return fmt.Errorf("it has %.60q where the full id of a git object belongs", hash)
		}
	}
	return nil
}

func (m Manifest) checkStories() error {
	if len(m.Stories) > backlog.MaxStories {
		return fmt.Errorf("it has over %d stories, which no sprint can", backlog.MaxStories)
	}
	listed := map[backlog.StoryID]bool{}
	for _, story := range m.Stories {
		if story.ID == "" || listed[story.ID] {
			return fmt.Errorf("the story id %.60q is empty or used twice", story.ID)
		}
		listed[story.ID] = true
	}
	for _, merge := range m.Merges {
		switch {
		case merge.Kind == Adoption && merge.Story == "":
		case merge.Kind != Landing && merge.Kind != Removal:
			return fmt.Errorf("the merge %s is of the kind %.60q, and of the story %.60q", merge.Commit.Short(), merge.Kind, merge.Story)
		case !listed[merge.Story]:
			return fmt.Errorf("the merge %s is of the story %.60q, which is not listed", merge.Commit.Short(), merge.Story)
		}
	}
	return nil
}

// Trailers returns the lines that end the close tag's message. They state the
// result, and bind the manifest, which has that digest.
func (m Manifest) Trailers(digest Digest) string {
	return fmt.Sprintf("Scrum-Sprint: %s\nScrum-Result: stories=%d/%d audit=%s\nScrum-Manifest: %s\n",
		m.Sprint, len(m.Delivered()), len(m.Stories), m.Audit.Verdict, digest)
}
