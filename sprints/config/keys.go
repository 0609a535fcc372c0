package config

import (
	"fmt"
	"strings"
)

// child returns the key of a setting within another, such as "budget.usd".
func child(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

// entry returns the key of a list's element, counting from 1 as people do.
func entry(list string, index int) string {
	return fmt.Sprintf("entry %d of %s", index+1, list)
}

func under(key string) string {
	if key == "" {
		return ""
	}
	return " under " + show(key)
}

// show makes a key, which may hold a user's own names, fit on one line.
func show(key string) string {
	return strings.Trim(fmt.Sprintf("%.100q", key), `"`)
}
