package backlog

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// progress is how far a document says that a story is.
type progress int

const (
	unstated progress = iota
	open
	done
	dropped
	// unclear is a story that may be done: its marks disagree, or hedge.
	unclear
)

const (
	doneWord = `(?:done|completed?|finished|implemented|shipped|merged|delivered|released)`
	tick     = `(?:[✅✔✓☑]\x{FE0F}?|:(?:white|heavy)_check_mark:)`
)

var (
	doneStatus    = lazy.Regexp(`^(?:(?:already|fully|all) )?(?:` + doneWord + `|closed|resolved|fixed|landed|deployed|verified|passed|100 ?%)(?:$|[^\w-]|- )`)
	droppedStatus = lazy.Regexp(`^(?:dropped|cancell?ed|won'?t[ -]?(?:do|fix)|abandoned|rejected|obsolete|superseded|duplicate|deferred|postponed|descoped|skipped|archived)` +
		`(?:$|\s*[(—–:,;.-]| (?:in|at|by|on|as|of|to|from|after|until|because)\b)`)
	// Work in review has been built, and may yet come back.
	reviewStatus = lazy.Regexp(`^(?:(?:in|under|needs|awaiting|pending|ready[ -]for)[ -])?(?:code[ -])?(?:review|qa)\b`)
	hedge        = lazy.Regexp(`\b(?:except|but|partial(?:ly)?|partly|mostly|pending|not|when|once|if|only|remaining|todo|to do)\b|[?|]| / `)

	doneLabel = lazy.Regexp(`^(?:` + doneWord + `|passes)$`)
	affirmed  = lazy.Regexp(`^(?:yes|true|\[x\]|(?:on )?\d{4}-\d\d-\d\d)`)
	evidence  = lazy.Regexp(`^(?:in )?(?:commit|pr|pull request|sprint|#\d|v\d)`)

	// The mark must stand apart, or "Mark a todo as done" would be lost.
	doneMark = lazy.Regexp(`^[*_~ ]*` + tick + `|` + tick + `[*_~ ]*(?:$|[(\[]|(?i:` + doneWord + `)\b)` +
		`|(?i:[(\[]\W*(?:status: *|already )?` + doneWord + `(?: *[)\]]|[,:;] | v?\d| [—–-]| (?:in|on) (?:[\d#v]|pr\b|sprint\b|commit\b)))` +
		`|(?:[—–|]| -)[*_ ]*(?i:` + doneWord + `)[*_]*(?:$| [(\d])` +
		`|^[*_]*(?:DONE|COMPLETED?)\b[*_]*[: ]|[:~] *[*_]*(?:DONE|COMPLETED?)[*_]*$|~~ *(?i:` + doneWord + `)$`)
	donePart = lazy.Regexp(`(?i)^(?:\d+\. )?(?:already )?` + doneWord + `(?: (?:stories|tasks|requirements|items|work))?(?: \(.*)?$`)
	// doneLine is a line of a story that may say that it is done, without a label.
	doneLine = lazy.Regexp(`(?i)^(?:this (?:story|task) (?:is|was) )?(?:already )?` + doneWord + `(?:[.!]?$| (?:in|on) (?:#?\d|v\d|pr\b|sprint\b|commit\b))`)
	ticks    = lazy.Regexp(`^\W*` + tick)
)

// readStatus reads the value of a status field. Any status that it does not know is open.
func readStatus(value string) progress {
	words := strings.ToLower(primes.Replace(markdown.Bare(value)))
	words = strings.ReplaceAll(strings.TrimLeft(strings.TrimPrefix(words, "[x]"), `"'[ `), "_", "-")
	switch {
	case words == "" && (ticks().MatchString(value) || strings.Contains(value, "[x]")):
		return done
	case words == "":
		return unstated
	case droppedStatus().MatchString(words):
		return dropped
	case reviewStatus().MatchString(words), doneStatus().MatchString(words) && hedge().MatchString(words):
		return unclear
	case doneStatus().MatchString(words):
		return done
	}
	return open
}

// readDoneField reads a field such as "Completed: 2026-03-01". Its value may as well say when the story counts as done.
func readDoneField(value string) progress {
	switch words := strings.ToLower(markdown.Bare(value)); {
	case affirmed().MatchString(words), words == "" && ticks().MatchString(value):
		return done
	case evidence().MatchString(words):
		return unclear
	}
	return unstated
}

// marksDone reports whether a heading says that what is below it is done.
func marksDone(l markdown.Line) bool {
	return l.Ticked || doneMark().MatchString(strings.Trim(l.Plain(), "#-+ \t"))
}

// live reports whether the story is to be built.
func (s section) live() bool { return s.progress != done && s.progress != dropped }

// longestChapter bounds the heading that is searched for a mark once for each story below it.
const longestChapter = 500

// readProgress weighs a story's marks, and returns the index of the line that decides.
func (s section) readProgress(document []markdown.Line) (progress, int) {
	statusAt := s.first + s.statusAt
	markedDone := marksDone(s.lines[0])
	switch {
	case markedDone && s.status == open:
		return unclear, statusAt
	case markedDone:
		return done, s.first
	case s.status == done:
		return done, statusAt
	case s.dropped, s.status == dropped, s.isPostponed(document):
		return dropped, s.first
	case s.status == unclear:
		return unclear, statusAt
	}
	byBoxes, boxesAt := s.readBoxes()
	if at := slices.IndexFunc(s.lines[1:], func(l markdown.Line) bool { return !l.Blank() }) + 1; byBoxes == unstated && isDoneLine(s.lines[at]) {
		return unclear, s.first + at
	}
	for _, at := range s.chapters {
		chapter := document[at]
		named := donePart().MatchString(chapterName(chapter))
		if byBoxes == done || len(chapter.Raw) > longestChapter || (!named && !marksDone(chapter)) {
			continue
		}
		// A tick in front of a chapter's name, or in the document's title, is as often its icon.
		icon := !named && (chapter.Heading == 1 || ticks().MatchString(chapter.Raw))
		switch _, unticked := s.boxes(); {
		case s.status == open:
			return open, statusAt
		case icon || unticked > 0:
			return unclear, at
		}
		return done, at
	}
	return byBoxes, boxesAt
}

func isDoneLine(l markdown.Line) bool {
	return !l.Code && !l.Item && l.Heading == 0 && doneLine().MatchString(markdown.Bare(l.Text))
}

// isPostponed reports whether a story is in a chapter of work for later. A lane
// that the sprint added at the end of a backlog is below such a list by chance.
func (s section) isPostponed(document []markdown.Line) bool {
	if len(s.criteria) == 0 || s.status == open || !postponedPart().MatchString(s.under) {
		return false
	}
	below := document[s.chapters[len(s.chapters)-1]+1:]
	hasText := below[slices.IndexFunc(below, func(l markdown.Line) bool { return !l.Blank() })].Heading == 0
	return !hasText || len(s.lines) < 2 || !strings.HasPrefix(s.lines[1].Raw, kindField)
}

// readBoxes takes a story for done where all its checkboxes are ticked, and those are its criteria.
func (s section) readBoxes() (progress, int) {
	ticked, unticked := s.boxes()
	allBoxes := ticked > 0 && unticked == 0
	allCriteria := ticked > 0 && !slices.ContainsFunc(s.criteria, func(c criterion) bool { return !c.ticked })
	switch {
	case allBoxes && allCriteria && s.status == open:
		return unclear, s.first + s.statusAt
	case allBoxes && allCriteria:
		return done, s.first
	case s.status == unstated && (allBoxes || allCriteria && len(s.criteria) > 0 && !s.inferred):
		return unclear, s.first
	}
	return s.status, s.first
}

func (s section) boxes() (ticked, unticked int) {
	for _, l := range s.lines[1:] {
		switch {
		case !l.Checkbox || l.Code || l.Quoted:
		case l.Ticked:
			ticked++
		default:
			unticked++
		}
	}
	return ticked, unticked
}

// inCheckbox reports whether a line of a story is an item with a checkbox, or is nested in one.
func inCheckbox(lines []markdown.Line, at int) bool {
	const longestItem = 50
	indent := lines[at].Indent
	for i := at - 1; i > max(at-longestItem, 0) && indent > 0; i-- {
		if l := lines[i]; !l.Blank() && l.Indent < indent {
			if l.Checkbox {
				return true
			}
			indent = l.Indent
		}
	}
	return lines[at].Checkbox
}
