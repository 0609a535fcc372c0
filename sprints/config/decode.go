package config

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

const (
	nullTag  = "!!null"
	mergeTag = "!!merge"
	// maxExpanded bounds the configuration with its aliases written out,
	// where each value costs its length and nodeCost.
	maxExpanded = 16 * MaxSize
	nodeCost    = 16
)

// decoder fills a configuration by its yaml tags. Unlike the library's, it
// words its errors for users and remembers where each key was set.
type decoder struct {
	file    string
	origins Origins
	// bangs has the line and column of each "! ".
	bangs    map[[2]int]bool
	expanded int
}

func newDecoder(file, text string, origins Origins) *decoder {
	d := &decoder{file: file, origins: origins, bangs: map[[2]int]bool{}}
	for i, line := range strings.Split(text, "\n") {
		runes := []rune(line)
		for j := 1; j < len(runes); j++ {
			if runes[j-1] == '!' && runes[j] == ' ' {
				d.bangs[[2]int{i + 1, j}] = true
			}
		}
	}
	return d
}

var curlyQuote = regexp.MustCompile(`^[“”„‘’‚]`)

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == nullTag }

// follow returns the node that an alias stands for, and counts it against the limit.
func (d *decoder) follow(n *yaml.Node) (*yaml.Node, error) {
	line := n.Line
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	d.expanded += nodeCost + len(n.Value)
	if d.expanded > maxExpanded {
		return nil, at(line, "the aliases expand to far more than any configuration needs: write the values out")
	}
	// YAML takes the "!" of "! grep TODO" for a tag and drops it, which would turn the check around.
	if n.Kind == yaml.ScalarNode && (d.bangs[[2]int{n.Line, n.Column}] || (n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!"))) {
		return nil, at(line, "a value that starts with ! is read as a YAML tag: put it in quotes")
	}
	// To YAML a curly quote is a letter, so a glob in such quotes would match nothing.
	if n.Kind == yaml.ScalarNode && n.Style == 0 && curlyQuote.MatchString(n.Value) {
		return nil, at(line, `%.60s starts with a curly quote, which YAML does not take for a quote: write " or '`, show(n.Value))
	}
	return n, nil
}

func (d *decoder) decode(n *yaml.Node, v reflect.Value, key string) error {
	n, err := d.follow(n)
	if err != nil || isNull(n) {
		return err
	}
	switch target := v.Addr().Interface().(type) {
	case *Checks:
		return d.decodeChecks(n, target, key)
	case *AgentChoice, *Specialist:
		return d.decodeChoice(n, v, key)
	}
	switch v.Kind() {
	case reflect.Struct:
		return d.decodeStruct(n, v, key)
	case reflect.Map:
		return d.decodeMap(n, v, key)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(n, v.Elem(), key)
	case reflect.Slice:
		return d.decodeList(n, v, key)
	default:
		return decodeScalar(n, v, key)
	}
}

// fieldsOf returns a struct's keys in order, and the field of each.
func fieldsOf(v reflect.Value) (names []string, fields map[string]reflect.Value) {
	fields = map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(v.Type()) {
		if name := field.Tag.Get("yaml"); !field.Anonymous && name != "-" {
			names = append(names, name)
			fields[name] = v.FieldByIndex(field.Index)
		}
	}
	return names, fields
}

// decodeChoice takes a bare name for {agent: name}.
func (d *decoder) decodeChoice(n *yaml.Node, v reflect.Value, key string) error {
	if !v.IsZero() {
		v.SetZero()
		d.origins.forget(key)
	}
	if n.Kind == yaml.ScalarNode {
		return decodeScalar(n, v.FieldByName("Agent"), key)
	}
	return d.decodeStruct(n, v, key)
}

func (d *decoder) decodeStruct(n *yaml.Node, v reflect.Value, key string) error {
	names, fields := fieldsOf(v)
	return d.eachPair(n, key, names[0]+": ...", func(name, value *yaml.Node) error {
		field, ok := fields[name.Value]
		if _, err := strconv.Atoi(name.Value); err == nil && isNull(value) {
			return at(name.Line, "a comma splits a number%s: write it as in 7.5 or 5000000", under(key))
		}
		if !ok {
			return at(name.Line, "unknown key %.60q%s: %s", name.Value, under(key), suggestKey(name.Value, names))
		}
		return d.decode(value, field, child(key, name.Value))
	})
}

func (d *decoder) decodeMap(n *yaml.Node, v reflect.Value, key string) error {
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	return d.eachPair(n, key, "name: ...", func(name, value *yaml.Node) error {
		entryKey, mapKey := child(key, name.Value), reflect.ValueOf(name.Value).Convert(v.Type().Key())
		if v.MapIndex(mapKey).IsValid() {
			d.origins.forget(entryKey)
		}
		d.origins[entryKey] = Origin{d.file, name.Line}
		entry := reflect.New(v.Type().Elem()).Elem()
		err := d.decode(value, entry, entryKey)
		v.SetMapIndex(mapKey, entry)
		return err
	})
}

func (d *decoder) decodeChecks(n *yaml.Node, checks *Checks, key string) error {
	*checks = Checks{}
	d.origins.forget(key)
	return d.eachPair(n, key, "test: make test", func(name, value *yaml.Node) error {
		check := Check{Name: name.Value}
		d.origins[child(key, name.Value)] = Origin{d.file, name.Line}
		err := d.decode(value, reflect.ValueOf(&check.Command).Elem(), child(key, name.Value))
		*checks = append(*checks, check)
		return err
	})
}

// isCommandLine reports whether a list is a program and its arguments, which one piece of text cannot stand for.
func isCommandLine(key string) bool {
	return strings.HasSuffix(key, ".command") || strings.HasSuffix(key, ".acp")
}

func (d *decoder) decodeList(n *yaml.Node, v reflect.Value, key string) error {
	elements := n.Content
	switch {
	case n.Kind == yaml.SequenceNode:
	case isCommandLine(key):
		return wrongType(n, key, "a list of the program and its arguments, such as [python3, agent.py]")
	case n.Kind == yaml.ScalarNode:
		elements = []*yaml.Node{n}
	default:
		return wrongType(n, key, `a list, such as ["a", "b"]`)
	}
	v.Set(reflect.MakeSlice(v.Type(), len(elements), len(elements)))
	for i, element := range elements {
		d.origins[entry(key, i)] = Origin{d.file, element.Line}
		if err := d.decode(element, v.Index(i), entry(key, i)); err != nil {
			return err
		}
	}
	return nil
}

func decodeScalar(n *yaml.Node, v reflect.Value, key string) error {
	number, err := strconv.ParseFloat(strings.ReplaceAll(n.Value, "_", ""), 64)
	isNumber := n.Kind == yaml.ScalarNode && err == nil
	switch duration, isDuration := v.Addr().Interface().(*Duration); {
	case isDuration:
		if duration.UnmarshalText([]byte(strings.ReplaceAll(n.Value, " ", ""))) != nil {
			return wrongType(n, key, "a number and a unit, such as 90s, 45m or 4h")
		}
	case v.Kind() == reflect.Bool:
		if n.Decode(v.Addr().Interface()) != nil {
			return wrongType(n, key, "true or false")
		}
	case (v.CanInt() || v.CanFloat()) && strings.Contains(n.Value, ","):
		return wrongType(n, key, "a number without a comma, such as 7.5 or 5000000")
	case v.CanInt():
		if !isNumber || number != math.Trunc(number) || math.Abs(number) > 1<<53 {
			return wrongType(n, key, "a whole number, in at most 15 digits")
		}
		v.SetInt(int64(number))
	case v.CanFloat():
		if !isNumber {
			return wrongType(n, key, "a plain number, such as 20 or 7.5")
		}
		v.SetFloat(number)
	case n.Kind != yaml.ScalarNode:
		return wrongType(n, key, "one piece of text, in quotes if it holds brackets or a colon")
	default:
		v.SetString(n.Value)
	}
	return nil
}

func wrongType(n *yaml.Node, key, want string) error {
	got := fmt.Sprintf("%.60q", n.Value)
	switch n.Kind {
	case yaml.SequenceNode:
		got = "a list"
	case yaml.MappingNode:
		got = "a set of keys"
	default:
	}
	return at(n.Line, "%s is %s: write %s", show(cmp.Or(key, "the configuration")), got, want)
}

// eachPair visits the keys of a mapping in order, and then those that it takes from others with "<<".
func (d *decoder) eachPair(n *yaml.Node, key, example string, visit func(name, value *yaml.Node) error) error {
	visited := map[string]bool{}
	for todo := []*yaml.Node{n}; len(todo) > 0; todo = todo[1:] {
		mapping, err := d.follow(todo[0])
		if err != nil {
			return err
		}
		if mapping.Kind != yaml.MappingNode {
			return wrongType(mapping, key, fmt.Sprintf("keys with values, such as {%s}", example))
		}
		lineOf := map[string]int{}
		for pair := range slices.Chunk(mapping.Content, 2) {
			name, err := d.follow(pair[0])
			if err != nil {
				return err
			}
			value := pair[1]
			if earlier, repeated := lineOf[name.Value]; repeated {
				return at(name.Line, "%s is already set on line %d: keep one of the two", show(child(key, name.Value)), earlier)
			}
			lineOf[name.Value] = name.Line
			switch {
			case name.Kind != yaml.ScalarNode:
				return at(name.Line, "a key%s is not a plain name: put a value with braces or brackets in quotes", under(key))
			case name.Tag == mergeTag && value.Kind == yaml.SequenceNode:
				todo = append(todo, value.Content...)
				d.expanded += nodeCost * len(value.Content)
			case name.Tag == mergeTag:
				todo = append(todo, value)
			case !visited[name.Value]:
				visited[name.Value] = true
				if !isNull(value) {
					d.origins[child(key, name.Value)] = Origin{d.file, name.Line}
				}
				if err := visit(name, value); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
