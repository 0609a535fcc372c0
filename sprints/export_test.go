package sprints

// Facts is every kind of fact, by its stored name.
var Facts = facts
