package sprints

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/scrum-cli/scrum/sprints/format"
)

type storedEvent[Type any] struct {
	Format int       `json:"v"`
	Time   time.Time `json:"time"`
	Actor  Actor     `json:"actor"`
	Type   Type      `json:"type"`
	Data   any       `json:"data"`
}

// MarshalJSON writes the event as the journal stores it.
func (e Event) MarshalJSON() ([]byte, error) {
	if e.Type() == "" {
		return nil, fmt.Errorf("%T is no fact that a journal can hold", e.Fact)
	}
	return json.Marshal(storedEvent[string]{format.Journal, e.Time, e.Actor, e.Type(), e.Fact})
}

// factSlot readies a place for an event's data as soon as its type is read, so
// that a line is decoded in one pass.
type factSlot struct {
	name string
	data *any
	// fact is a pointer that stays nil until data is decoded into it. It is
	// the zero Value for an unknown type.
	fact reflect.Value
}

func (s *factSlot) UnmarshalText(name []byte) error {
	if s.name == string(name) {
		return nil
	}
	s.name, s.fact = string(name), reflect.Value{}
	if prototype, known := facts[s.name]; known {
		place := reflect.New(reflect.PointerTo(reflect.TypeOf(prototype)))
		s.fact, *s.data = place.Elem(), place.Interface()
	}
	return nil
}

// UnmarshalJSON reads a stored event. The error for one of a newer format is a [*NewerError].
func (e *Event) UnmarshalJSON(line []byte) error {
	var stored storedEvent[factSlot]
	slot := &stored.Type
	slot.data = &stored.Data
	err := json.Unmarshal(line, &stored)
	known := slot.fact.IsValid()
	if err == nil && known && slot.fact.IsNil() {
		// The data may have come before the type.
		err = json.Unmarshal(line, &stored)
	}
	if err != nil {
		stored.Format = eventVersion(line)
	}
	switch {
	case stored.Format > format.Journal:
		return &format.NewerError{"journal", stored.Format, format.Journal}
	case err != nil && known:
		return fmt.Errorf("event %s: %w", slot.name, err)
	case err != nil:
		return err
	case stored.Format < 1 || slot.name == "":
		return fmt.Errorf("%.60q is no event: it lacks a format or a type", line)
	case !known:
		return fmt.Errorf("this release knows no event of type %.60q in journal format %d: upgrade scrum", slot.name, stored.Format)
	case slot.fact.IsNil():
		return fmt.Errorf("event %s has no data", slot.name)
	}
	*e = Event{Time: stored.Time, Actor: stored.Actor, Fact: upgrade(slot.fact.Elem().Interface().(Fact))}
	return nil
}

// eventVersion reads nothing but the version, since a newer format may have
// changed any other field's type. It is 0 where there is none.
func eventVersion(line []byte) int {
	var stated struct {
		Format int `json:"v"`
	}
	_ = json.Unmarshal(line, &stated)
	return stated.Format
}
