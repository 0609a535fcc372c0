package sprints

// Facts is every kind of fact, by its stored name.
var Facts = facts

// WithoutPast drops the events behind a state, which make comparing it slow.
func (s State) WithoutPast() State {
	s.past = nil
	return s
}

// What the tests of globs and lessons reach for.
var (
	Overlap     = overlap
	ParseLesson = parseLesson
)

const (
	MaxLesson     = maxLesson
	MaxLessons    = maxLessons
	MaxNewLessons = maxNewLessons
	MaxTold       = maxTold
)
