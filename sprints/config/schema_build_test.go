package config

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/sprints/format"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// schema is the part of JSON Schema, draft 7, that the configuration needs.
type schema struct {
	Dialect     string `json:"$schema,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`

	Type    []string  `json:"type,omitempty"`
	Default any       `json:"default,omitempty"`
	Enum    []string  `json:"enum,omitempty"`
	AnyOf   []*schema `json:"anyOf,omitempty"`

	Pattern string `json:"pattern,omitempty"`
	Minimum *int   `json:"minimum,omitempty"`
	Maximum *int   `json:"maximum,omitempty"`
	Above   *int   `json:"exclusiveMinimum,omitempty"`

	Items      *schema            `json:"items,omitempty"`
	Required   []string           `json:"required,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	Names      *schema            `json:"propertyNames,omitempty"`
	// Others is false, or the schema of the keys that Properties lacks.
	Others any `json:"additionalProperties,omitempty"`
}

const durationPattern = `^(\d*\.?\d+ *(ns|us|µs|ms|s|m|h) *)+$`

// ranges has the bounds of each number, which TestSchemaAndParserAgree holds to the parser's.
var ranges = map[string]schema{
	"check_retries":        {Minimum: new(0), Maximum: new(maxCheckRetries)},
	"proof.mutants":        {Minimum: new(0)},
	"parallel":             {Minimum: new(1), Maximum: new(maxParallel)},
	"max_checks":           {Minimum: new(0), Maximum: new(maxJobs)},
	"max_jobs":             {Minimum: new(1), Maximum: new(maxJobs)},
	"max_attempts":         {Minimum: new(1)},
	"budget.usd":           {Above: new(0)},
	"budget.tokens":        {Minimum: new(1)},
	"pr.max_rounds":        {Minimum: new(1)},
	"fleet.attempts":       {Minimum: new(1), Maximum: new(maxFleetAttempts)},
	"prices.*.input":       {Minimum: new(0), Maximum: new(int(maxPrice))},
	"prices.*.output":      {Minimum: new(0), Maximum: new(int(maxPrice))},
	"prices.*.cache_read":  {Minimum: new(0), Maximum: new(int(maxPrice))},
	"prices.*.cache_write": {Minimum: new(0), Maximum: new(int(maxPrice))},
}

var enumerations = map[reflect.Type][]string{
	reflect.TypeFor[CLI]():          names(CLIs()),
	reflect.TypeFor[phases.Trust](): names(phases.TrustLevels()),
	reflect.TypeFor[phases.Phase](): names(gatedPhases),
	reflect.TypeFor[ReviewMode]():   names(reviewModes),
	reflect.TypeFor[CheckPlace]():   names(checkPlaces),
	reflect.TypeFor[Sandbox]():      names(sandboxes),
}

// fixedKeys has the maps whose keys are not the user's to choose.
var fixedKeys = map[string][]string{"roles": names(roles.All()), "fleet.queues": queuedWork()}

// builder derives the schema from the Go types, as the decoder reads them.
type builder struct {
	*testing.T
	described map[string]bool
}

func buildSchema(t *testing.T) *schema {
	b := builder{t, map[string]bool{}}
	root := b.of("", reflect.ValueOf(defaults()))
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", "The configuration of scrum"
	root.Properties[formatKey] = b.describe(formatKey, &schema{Type: []string{"integer"}, Default: 1, Minimum: new(1), Maximum: new(format.Config)})
	for key := range descriptions {
		if !b.described[key] {
			t.Errorf("%s has a description, and is not a key", key)
		}
	}
	return root
}

func (b builder) describe(key string, s *schema) *schema {
	if s.Description, b.described[key] = descriptions[key], true; s.Description == "" {
		b.Errorf("%s needs an entry in descriptions", key)
	}
	return s
}

// of returns the schema of a key, whose default is v.
func (b builder) of(key string, v reflect.Value) *schema {
	switch v.Interface().(type) {
	case Checks:
		// YAML reads the command true as a boolean.
		command := &schema{Type: []string{"string", "boolean"}}
		return &schema{Type: []string{"object", "null"}, Others: command}
	case AgentChoice, Specialist:
		return &schema{AnyOf: []*schema{{Type: []string{"string"}}, b.object("choice", v)}}
	}
	switch v.Kind() {
	case reflect.Pointer:
		return b.of(key, reflect.Zero(v.Type().Elem()))
	case reflect.Struct:
		return b.object(key, v)
	case reflect.Map:
		return b.mapping(key, v.Type())
	case reflect.Slice:
		return b.list(key, v.Type())
	default:
		return b.scalar(key, v)
	}
}

// object allows null, which is what is left of a section whose keys are all commented out.
func (b builder) object(key string, v reflect.Value) *schema {
	s := &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, Others: false}
	_, fields := fieldsOf(v)
	for name, field := range fields {
		s.Properties[name] = b.describe(child(key, name), b.of(child(key, name), field))
	}
	if v.Type() == reflect.TypeFor[Price]() {
		s.Required = requiredPrices
	}
	return s
}

func (b builder) mapping(key string, t reflect.Type) *schema {
	s := &schema{Type: []string{"object", "null"}, Others: b.of(child(key, "*"), reflect.Zero(t.Elem()))}
	if known := fixedKeys[key]; known != nil {
		s.Names = &schema{Enum: known}
	}
	return s
}

func (b builder) list(key string, t reflect.Type) *schema {
	item := b.of(key, reflect.Zero(t.Elem()))
	list := &schema{Type: []string{"array"}, Items: item}
	if isCommandLine(key) {
		return list
	}
	// One value stands for a list of it.
	return &schema{AnyOf: []*schema{list, {Type: []string{"string"}, Enum: item.Enum}}}
}

func (b builder) scalar(key string, v reflect.Value) *schema {
	s := ranges[key]
	switch duration, isDuration := v.Interface().(Duration); {
	case isDuration:
		return &schema{Type: []string{"string"}, Pattern: durationPattern, Default: spell(time.Duration(duration))}
	case v.Kind() == reflect.Bool:
		s.Type = []string{"boolean"}
	case v.CanInt():
		s.Type = []string{"integer"}
	case v.CanFloat():
		s.Type = []string{"number"}
	case slices.Contains([]string{"agents.*.command", "agents.*.acp", "agents.*.args", "agents.*.env.*"}, key):
		// An argument or a variable is text, whatever YAML takes it for.
		s.Type = []string{"string", "number", "boolean"}
	default:
		s.Type = []string{"string"}
	}
	s.Enum = enumerations[v.Type()]
	if !v.IsZero() || key == "check_retries" {
		s.Default = v.Interface()
	}
	return &s
}

// spell writes 45m0s as 45m, and 4h0m0s as 4h.
func spell(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
