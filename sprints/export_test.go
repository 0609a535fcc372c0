package sprints

// Facts is every kind of fact, by its stored name.
var Facts = facts

// WithoutPast drops the events behind a state, which make comparing it slow.
func (s State) WithoutPast() State {
	s.past = nil
	return s
}
