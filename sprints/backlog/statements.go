package backlog

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// direction is how a story stands to another that it names.
type direction int

const (
	unrelated direction = 0
	// after is a story that waits for the other, and before one that the other waits for.
	after  direction = 1
	before direction = -after
)

// statement is a text about the order of stories.
type statement struct {
	text string
	// at is the index of its line in the story.
	at int
	// direction is its label's, which its own words may overrule.
	direction direction
	// inProse is set where no label announces it.
	inProse bool
}

const (
	afterWords = `(?:depend(?:s|ing|ent)? (?:on|upon)|blocked by|requires?|needs?|builds? (?:on|upon)|relies on|waits? (?:for|on)|follows?|after)`
	// beforeWords come first in a pattern, since "required by" starts like "require".
	beforeWords = `(?:(?:required|needed|used) (?:by|for|before)|(?:prerequisite|precondition|dependency|blocker|foundation) (?:for|of|to)|(?:un)?block(?:s|ing)?|enables?|precedes?|before|prior to|ahead of)`
	// reference is a story's name that cannot be anything else.
	reference  = `(?:(?i:(?:user )?stor(?:y|ies)|tasks?|requirements?) #?(?:[A-Z]+-?)?(?:\d[\w.-]*|[A-Z])\b|(?i:US)[ -]?\d[\w.-]*\b|[A-Z]+-\d[\w.-]*\b)`
	references = reference + `(?:(?:,? and |, | ?[&–] ?| through )(?:` + reference + `|\d[\d.]*\b))*`
)

var (
	dependencyLabel = lazy.Regexp(`(?i)^(?:(?:story |task |hard )?dependenc(?:y|ies)|depend(?:s|ent)?(?:[ _-]?(?:on|upon))?|deps|blocked[ _-]?by|requires|` +
		`pre-?req(?:uisite)?s?|predecessors?)(?: ?\(.*\))?$`)
	blockingLabel = lazy.Regexp(`(?i)^(?:(?:un)?blocks|blocking|dependents|successors?|(?:required|needed|depended on) by|prerequisite (?:for|of))$`)
	// Labels that are as often about something else, and count only where a story follows.
	afterLabel  = lazy.Regexp(`(?i)^(?:\w+ ){0,3}(?:` + afterWords + `|blockers?|preconditions?|upstream)$`)
	beforeLabel = lazy.Regexp(`(?i)^(?:\w+ ){0,3}(?:` + beforeWords + `|followed by|downstream)$`)
	negation    = lazy.Regexp(`(?i)\b(?:not|no|never)\b`)
	storyFirst  = lazy.Regexp(`^\W*(?:` + reference + `|[A-Z]{0,3}\d[\d.]*(?:$|,))`)

	dependsInTitle = lazy.Regexp(`(?i)[(\[,;—–] *(?:depends on|blocked by|deps):? ([^)\]]*)`)
	orderInTitle   = lazy.Regexp(`[(\[,;—–] *((?i:` + beforeWords + `|` + afterWords + `):? ` + references + `)`)
	// A sentence whose subject is the story itself. "After Task 5, delete it" is none.
	orderInProse = lazy.Regexp(`(?:^|[.!] |^(?i:note|important|order\w*|sequenc\w+): )((?i:(?:this (?:story |task |requirement |one )?|it )?(?:also )?(?:is )?` +
		`(?:depends (?:on|upon)|blocked by|requires|needs|builds on|(?:un)?blocks|(?:required|needed) by|(?:a )?prerequisite for|(?:must |should )?precedes?|` +
		`(?:comes|runs|lands|do(?: this)?|start this|(?:must|should|has to|needs to|can only|cannot|can't) (?:be )?\w+) (?:only )?(?:after|before|until))) ` + references + `)`)
	// A sentence whose subject is another story, and one that a label announces.
	orderOfOther = lazy.Regexp(`(?:^|[.!:] )(` + references + ` (?i:(?:also )?(?:` + afterWords + `|(?:\w+ ){1,4}(?:after|before|until)) this(?: story| task| one)?` +
		`(?:$|[.,;]| (?:is|has|lands|can)\b)|(?:must|has to) be ` + doneWord + ` first))|^(?i:order\w*|sequenc\w+): ((?i:before|after) ` + references + `)`)
)

// direction returns how a field relates its story to those in its value.
func (f field) direction() direction {
	switch {
	case dependencyLabel().MatchString(f.name):
		return after
	case blockingLabel().MatchString(f.name):
		return before
	case !storyFirst().MatchString(markdown.Bare(f.value)) || negation().MatchString(f.name):
		return unrelated
	case beforeLabel().MatchString(f.name):
		return before
	case afterLabel().MatchString(f.name):
		return after
	}
	return unrelated
}

// isDependency reports whether a field is about the order even among criteria, unlike "Blocks: bad input".
func (f field) isDependency() bool {
	return dependencyLabel().MatchString(f.name) || (f.direction() != unrelated && storyFirst().MatchString(markdown.Bare(f.value)))
}

func statementsInTitle(title string) []statement {
	var found []statement
	for _, m := range dependsInTitle().FindAllStringSubmatch(title, -1) {
		found = append(found, statement{text: m[1], direction: after})
	}
	for _, m := range orderInTitle().FindAllStringSubmatch(title, -1) {
		found = append(found, statement{text: m[1], inProse: true})
	}
	return found
}

func statementsInProse(lines []markdown.Line) []statement {
	var found []statement
	for i, l := range lines {
		if i == 0 || l.Code || !mayNameStory(l.Text) {
			continue
		}
		for _, m := range orderInProse().FindAllStringSubmatch(markdown.Bare(l.Text), -1) {
			found = append(found, statement{text: m[1], at: i, inProse: true})
		}
		for _, m := range orderOfOther().FindAllStringSubmatch(markdown.Bare(l.Text), -1) {
			found = append(found, statement{text: strings.Replace(m[1], " first", " before this", 1) + m[2], at: i, inProse: true})
		}
	}
	return found
}

// mayNameStory spares most lines a slow pattern.
func mayNameStory(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{"depends", "block", "require", "need", "builds on", "prerequisite", "after", "before", "until", "precede", "first"},
		func(word string) bool { return strings.Contains(text, word) })
}

// relation is how a story stands to the one with this name.
type relation struct {
	name      string
	direction direction
}

var (
	clauseBreak = lazy.Regexp(`(?i);|\.(?:\s|$)|\b(?:but|however)\b`)
	saysNone    = lazy.Regexp(`(?i)\bnone\b|^\W*(?:n/a|nothing|no dependenc\w+)\b`)
	exception   = lazy.Regexp(`(?i)^\W*(?:except|other than|apart from|besides|beyond)\b`)
	thisStory   = lazy.Regexp(`(?i)^\W*(?:(?:start|begin|do|runn)ing )?this\b`)
	// marker finds the words that set a direction. Its groups are the kinds below.
	marker = lazy.Regexp(`(?i)((?:\b(?:not|cannot|never)|n't)(?: \w+){0,3}? (?:before|until|without|unless)\b)` +
		`|((?:\b(?:not|no longer)|n't) (?:an? )?(?:\w+ )?(?:need|require|block|depend|prerequisite)\w*|\b(?:independent(?:ly)?|parallel\w*|concurrent(?:ly)?|alongside|beside|unlike|unrelated)\b)` +
		`|(\b(?:not|never|without|no (?:\w+ )?(?:dependenc\w+|deps?|need))\b|n't\b)` +
		`|\b(` + beforeWords + `)\b|\b(` + afterWords + `)\b`)
)

// The kinds of marker.
const (
	notUntil = iota + 1
	independent
	negated
	saysBefore
	saysAfter
)

// relations reads a statement of the story at self. It is not certain where the
// text orders two other stories, or leaves open which of a list it is about.
func (d *directory) relations(text string, label direction, self int) (found []relation, certain bool) {
	certain = true
	for _, clause := range clauseBreak().Split(primes.Replace(markdown.Bare(text)), -1) {
		parts := []string{clause}
		if at := saysNone().FindStringIndex(clause); at != nil {
			parts = []string{clause[:at[0]], clause[at[1]:]}
		}
		for i, part := range parts {
			// After "none", only what plainly states an order counts.
			if i > 0 && !exception().MatchString(part) {
				label = unrelated
			}
			more, ok := d.readClause(part, label, self)
			found, certain = append(found, more...), certain && ok
		}
	}
	return slices.DeleteFunc(found, func(r relation) bool { return r.direction == unrelated }), certain
}

func (d *directory) readClause(clause string, label direction, self int) (found []relation, certain bool) {
	markers := marker().FindAllStringSubmatchIndex(clause, -1)
	if markers == nil {
		return relate(d.names(clause, self), label), true
	}
	negating := false
	for i, at := range markers {
		object := clause[at[1]:]
		if i+1 < len(markers) {
			object = clause[at[1]:markers[i+1][0]]
		}
		kind, direction := markerKind(at), unrelated
		switch {
		case negating:
		case kind == notUntil || kind == saysAfter:
			direction = after
		case kind == saysBefore:
			direction = before
		}
		names := d.names(object, self)
		if i == 0 {
			if found, certain = d.readSubject(clause[:at[0]], object, kind, label, direction, self); !certain {
				return relate(d.without(d.names(clause, self), self), label), false
			}
		}
		found = append(found, relate(d.without(names, self), direction)...)
		// "Does not have to come after US-2" denies the marker that follows it.
		negating = (negating || kind == negated || kind == independent) && len(names) == 0 && !listBreak().MatchString(object)
	}
	return found, true
}

// readSubject reads what stands before a clause's first marker, whose subject it may end with: "US-3 builds on this".
func (d *directory) readSubject(lead, object string, kind int, label, stated direction, self int) (found []relation, certain bool) {
	names, objects := d.names(lead, self), d.names(object, self)
	pieces := listBreak().Split(lead, -1)
	subject := d.names(pieces[len(pieces)-1], self)
	others := d.without(names, self)
	switch {
	case len(subject) == 0 || kind == negated:
		return relate(names, label), true
	case len(d.without(subject, self)) == 0:
		return relate(others, label), true
	case kind == independent:
		return relate(names[:max(len(names)-len(subject), 0)], label), len(names) == len(subject) && len(d.without(objects, self)) == 0 || label == unrelated
	case thisStory().MatchString(object) || len(d.without(objects, self)) < len(objects):
		return relate(others, -stated), len(names) == len(subject) || -stated == label || label == unrelated
	}
	return relate(names, label), len(objects) == 0
}

func markerKind(at []int) int {
	kind := notUntil
	for at[2*kind] < 0 {
		kind++
	}
	return kind
}

func relate(names []string, direction direction) []relation {
	relations := make([]relation, len(names))
	for i, name := range names {
		relations[i] = relation{name, direction}
	}
	return relations
}

func (d *directory) without(names []string, story int) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		i, ok := d.find(name)
		return ok && i == story
	})
}

// cutRemarks takes the remarks in parentheses out of a text. One that is never closed stays.
func cutRemarks(text string) (rest string, remarks []string) {
	var kept []byte
	var opens []int
	for i := range len(text) {
		switch c := text[i]; {
		case c == '(':
			opens = append(opens, len(kept))
			kept = append(kept, ' ')
		case c == ')' && len(opens) > 0:
			start := opens[len(opens)-1] + 1
			remarks = append(remarks, string(kept[start:]))
			kept, opens = kept[:start], opens[:len(opens)-1]
		default:
			kept = append(kept, c)
		}
	}
	return string(kept), remarks
}
