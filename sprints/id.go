package sprints

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
)

// ID names a sprint, as in "sprint-3".
type ID string

const (
	idPrefix = "sprint-"
	// maxSlug is in bytes, and leaves room in a file name for what is added to a branch's name.
	maxSlug = 48
)

var numberInName = regexp.MustCompile(`(?i)(?:^|[^a-z0-9])sprint[-_ ]?(\d{1,6})(?:\D|$)`)

var (
	inTagName    = regexp.MustCompile(`^(?:refs/tags/)?(?:scrum/|v-)sprint-([^/\s]+)-close(?:-\d+)?$`)
	inBranchName = regexp.MustCompile(`^sprint-(\d+)-\S+$`)
)

// ParseTag returns the sprint of a close tag that has the default name, or that of the first release.
func ParseTag(name string) (_ ID, ok bool) {
	match := inTagName.FindStringSubmatch(name)
	if match == nil {
		return "", false
	}
	return ParseID(match[1]), true
}

// ParseID reads an id as a user types it, where "3" stands for "sprint-3", as
// do "scrum/sprint-3-close" and "sprint-3-add-export".
func ParseID(text string) ID {
	if id, ok := ParseTag(text); ok {
		return id
	}
	if match := inBranchName.FindStringSubmatch(text); match != nil {
		text = match[1]
	}
	if n, err := strconv.Atoi(text); err == nil {
		return Numbered(n)
	}
	return ID(strings.ToLower(text))
}

var (
	kebabCase  = regexp.MustCompile(`^[a-z][a-z0-9]*(?:-[a-z0-9]+)*$`)
	reservedID = regexp.MustCompile(`^(?:sprint-|pr-\d)`)
)

// maxName is in bytes.
const maxName = 64

// ParseName reads the id that a user chooses for a sprint or a master plan.
func ParseName(text string) (ID, error) {
	switch name := strings.ToLower(text); {
	case len(name) > maxName || !kebabCase.MatchString(name):
		return "", fmt.Errorf("invalid id %.70q: use at most %d letters, digits and single hyphens, with a letter first, as in my-launch", text, maxName)
	case reservedID.MatchString(name):
		return "", fmt.Errorf("invalid id %q: scrum names its own sprints and pull requests that way, so choose another prefix", text)
	default:
		return ID(name), nil
	}
}

// planPrefix has a dot, which no sprint's id can have.
const planPrefix = "plan."

// PlanJournal returns the id of the journal of a master plan's nth version.
func (id ID) PlanJournal(version int) ID { return ID(fmt.Sprintf("%s%s.%d", planPrefix, id, version)) }

// IsPlan reports whether the id is that of a master plan's journal.
func (id ID) IsPlan() bool { return strings.HasPrefix(string(id), planPrefix) }

// IsNamed reports whether the id is any but a number, and so does not tell how new its sprint is.
func (id ID) IsNamed() bool { return !strings.HasPrefix(string(id), idPrefix) }

// Planned returns the id of the nth sprint of the master plan with this id.
func (id ID) Planned(n int) ID { return ID(fmt.Sprintf("%s-s%d", id, n)) }

// Numbered returns the id of the nth sprint.
func Numbered(n int) ID {
	return ID(idPrefix + strconv.Itoa(n))
}

// NextNumber returns one more than the highest sprint number in any of the
// names, which are those of directories, files, branches, tags and journals.
func NextNumber(names []string) int {
	highest := 0
	for _, name := range names {
		if match := numberInName.FindStringSubmatch(name); match != nil {
			n, _ := strconv.Atoi(match[1])
			highest = max(highest, n)
		}
	}
	return highest + 1
}

// Compare orders numbered sprints by their numbers.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(len(id), len(other)), cmp.Compare(id, other))
}

// Short is the id without its prefix: the N of the last line.
func (id ID) Short() string {
	return strings.TrimPrefix(string(id), idPrefix)
}

// Label is the id with the prefix that a numbered sprint has anyway, as in "sprint-my-launch".
func (id ID) Label() string { return idPrefix + id.Short() }

// Dir is where the sprint's documents are, in the commits of its record.
func (id ID) Dir() string {
	return "sprints/" + id.Label()
}

// Tag is the default name of the sprint's first close tag. [Closing.Tag] is the one that it has.
func (id ID) Tag() string {
	return config.DefaultLayout().Tag.Name(id.Label(), 1)
}

// Branch returns the name of the sprint's branch. A numbered sprint's also tells its goal.
func (id ID) Branch(goal string) string {
	if id.IsNamed() {
		return idPrefix + string(id)
	}
	words := slug(goal)
	if words == "" {
		words = "goal"
	}
	return fmt.Sprintf("%s%s-%s", idPrefix, id.Short(), words)
}

// slug keeps the letters and digits of any script, without Latin accents, and
// ends at a whole word unless that costs half of it.
func slug(name string) string {
	var plain []rune
	for _, r := range norm.NFD.String(strings.ToLower(name)) {
		accent := unicode.IsMark(r) && (len(plain) == 0 || plain[len(plain)-1] <= unicode.MaxASCII || unicode.Is(unicode.Variation_Selector, r))
		if !accent {
			plain = append(plain, r)
		}
	}
	words := strings.FieldsFunc(norm.NFC.String(string(plain)), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	})
	joined := strings.Join(words, "-")
	if len(joined) <= maxSlug {
		return joined
	}
	if end := strings.LastIndex(joined[:maxSlug+1], "-"); end > maxSlug/2 {
		return joined[:end]
	}
	return text.Head(joined, maxSlug)
}
