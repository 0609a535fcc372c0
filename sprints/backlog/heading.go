package backlog

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// heading is a line that may open a story.
type heading struct {
	id    StoryID
	title string
	// notes is what stands in brackets after the id, as in "(P1, XS)".
	notes   string
	dropped bool
	naming  naming
	// task is set on "Task 3", which follows the tasks before it.
	task bool
}

// naming is how plainly a heading says that it is a story.
type naming int

const (
	numbered naming = iota // "3. Title"
	lettered               // "G1. Title", "PROJ-12: Title"
	labelled               // "Task 3: Title", "Requirement 2"
	explicit               // "US-1: Title", "Story A — Title"
)

const (
	// part is a piece of an id that cannot be an ordinary word.
	part    = `(?:[A-Za-z]*\d[A-Za-z0-9]*|[A-Z]+)`
	parts   = part + `(?:[._-]` + part + `)*\b'*`
	slug    = `[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*'*`
	marks   = "[*_`~]*"
	opening = "^[*_`~\\[]*"
	// ordinal is what may come before a story's name: "2.", "[P0]", "P1 —".
	ordinal = `(?:\d+[.)] +|[\[(]?P\d[\])]? *[:—–-]? +|\[?(?:DROPPED|DONE|COMPLETED?)\]?:? +|(?i:[\[(](?:done|completed?)[\])]) +)?[*_` + "`" + `~\[]*`
	divider = `\]?` + marks + `(?: *[:—–|·(\[]|[.)]` + marks + `(?: |$)| +-+ |$)`
)

var (
	namings = []struct {
		naming  naming
		pattern func() *regexp.Regexp
	}{
		{explicit, lazy.Regexp(opening + ordinal + `(?i:(?:user )?story:? +)?((?i:US)[-_]` + slug + `)` + divider)},
		{explicit, lazy.Regexp(opening + ordinal + `(?i:(?:user )?story:? +)?((?i:US)(?:[-_]` + parts + `| ?\d+(?:[.-]\d+)*[a-z]?\b))`)},
		{explicit, lazy.Regexp(opening + ordinal + `(?i:(?:user )?story)(?: +#?|-)((?:[A-Z]+-)?[A-Za-z]*\d[A-Za-z0-9]*(?:[._-]` + part + `)*\b'*|[A-Z]{1,2}(?:[._-]` + part + `)*\b'*)`)},
		{labelled, lazy.Regexp(opening + ordinal + `(?i:task|requirement) +#?((?:[A-Z]+-?)?\d+[A-Za-z]?(?:[.-]\d+[a-z]?)*\b'*)`)},
		{labelled, lazy.Regexp(opening + ordinal + `(?i:task|requirement) +([A-Z](?:\.\d+)*)` + divider)},
		{lettered, lazy.Regexp(opening + `([A-Z]{1,10}-?\d+[a-z]?(?:[.-]\d+[a-z]?)*'*|[A-Z]+-[A-Z]\d*)` + divider)},
		{lettered, lazy.Regexp(opening + `([A-Z]{1,10}-\d+[a-z]?(?:[.-]\d+[a-z]?)*)\]?` + marks + ` `)},
		{numbered, lazy.Regexp(opening + `(?i:(?:feature|item) )?#?(\d+(?:\.\d+)*|[A-Z]'*)` + divider)},
	}
	// Ids of other things: criteria, priorities and standards.
	notAStory = lazy.Regexp(`^(?:AC-?[\dA-Z]|P\d$|(?:UTF|SHA|ISO|RFC|ADR|CVE)-?\d)`)
	notes     = lazy.Regexp(`^\]?` + marks + `(?: *` + marks + `(?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])` + marks + `)*`)

	// The mark must stand apart, or "Count DROPPED packets" would be lost.
	dropMark = lazy.Regexp(`(?:^|[(\[—–:,]|- |~~) *(?:DROPPED(?: *(?:$|[)\](—–:,;.])| (?:- |(?:in|at|by|on|as|from|after|before|during|because|see|per|for)\b)))|(?i:[(\[]dropped[)\]]|^dropped$)`)
	// spec-kit ends a title with "(Priority: P1)", and perhaps "🎯 MVP".
	priority = lazy.Regexp(` *[*_]*\(Priority:? P\d[^()]*\)[*_]*(?:\PL*MVP)?`)
	primes   = strings.NewReplacer("’", "'", "′", "'")
)

func readHeading(text string) (heading, bool) {
	for _, n := range namings {
		id, end := matchID(n.pattern(), text)
		if id == "" || (n.naming != explicit && notAStory().MatchString(id)) {
			continue
		}
		h := heading{id: StoryID(strings.Replace(id, " ", "-", 1)), naming: n.naming}
		h.task = n.naming == labelled && strings.Contains(strings.ToLower(text[:end]), "task")
		h.notes = notes().FindString(text[end:])
		end += len(h.notes)
		if strings.HasPrefix(text[end:], ")") {
			end++
		}
		h.title = priority().ReplaceAllString(markdown.After(text, end), "")
		struck := strings.HasPrefix(strings.TrimLeft(text, "*"), "~~") || (strings.HasPrefix(h.title, "~~") && strings.HasSuffix(h.title, "~~"))
		h.dropped = struck || strings.Contains(text[:end], "DROPPED") || dropMark().MatchString(markdown.Bare(h.notes)) || dropMark().MatchString(markdown.Bare(h.title))
		return h, true
	}
	return heading{}, false
}

// matchID returns the id that a pattern's one group finds in a text, and where it ends there.
func matchID(pattern *regexp.Regexp, text string) (id string, end int) {
	plain := primes.Replace(text)
	at := pattern.FindStringSubmatchIndex(plain)
	if at == nil {
		return "", 0
	}
	// Each prime is one character, of whatever size it had.
	for range plain[:at[3]] {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	return plain[at[2]:at[3]], end
}
