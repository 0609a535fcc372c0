package config

import (
	"fmt"
	"regexp"
	"strings"
)

// Layout says what a sprint leaves in git. A sprint keeps the one that it opened with.
type Layout struct {
	Record RecordPlace `yaml:"record" json:"record"`
	Land   LandMethod  `yaml:"land" json:"land"`
	Tag    TagPattern  `yaml:"tag" json:"tag"`
}

// DefaultLayout leaves a branch that holds the product alone.
func DefaultLayout() Layout {
	return Layout{Record: RecordInTag, Land: LandSquash, Tag: "scrum/{sprint}-close"}
}

// FirstLayout is that of the first release, whose journals and manifests record none.
func FirstLayout() Layout {
	return Layout{Record: RecordOnBranch, Land: LandMerge, Tag: "v-{sprint}-close"}
}

// RecordPlace says whether the sprint branch ends on the close commit.
type RecordPlace string

// The places.
const (
	RecordInTag    RecordPlace = "tag"
	RecordOnBranch RecordPlace = "branch"
)

// LandMethod says how a story comes onto the sprint branch.
type LandMethod string

// The methods.
const (
	// LandSquash makes one commit of a story.
	LandSquash LandMethod = "squash"
	// LandMerge merges the implementer's own commits.
	LandMerge LandMethod = "merge"
)

// TagPattern is the name of a close tag, with {sprint} in place of a name such as "sprint-3".
type TagPattern string

// Name returns the name of the tag for a sprint's nth close, counting from 1.
func (p TagPattern) Name(sprint string, n int) string {
	name := strings.Replace(string(p), "{sprint}", sprint, 1)
	if n > 1 {
		return fmt.Sprintf("%s-%d", name, n)
	}
	return name
}

var (
	recordPlaces = []RecordPlace{RecordInTag, RecordOnBranch}
	landMethods  = []LandMethod{LandSquash, LandMerge}

	// tagPattern keeps {sprint} apart from its neighbours, so that a number can be read from the name.
	tagPattern = regexp.MustCompile(`^(?:[A-Za-z0-9]+[-_./])*\{sprint\}(?:[-_./][A-Za-z0-9]+)*$`)
)

func (v *validator) layout(l Layout) {
	oneOf(v, "record", l.Record, recordPlaces)
	oneOf(v, "land", l.Land, landMethods)
	if l.Record == RecordOnBranch && l.Land != LandMerge {
		v.fail("land", "is %s, and record: branch puts the reviewed commits on the branch: use merge, or leave land out", l.Land)
	}
	if !tagPattern.MatchString(string(l.Tag)) || strings.Contains(string(l.Tag)+"/", ".lock/") {
		v.fail("tag", `is %.60q: give {sprint} and words, joined by one of - _ . or /, as in "v-{sprint}-close"`, l.Tag)
	}
}
