package backlog

import (
	"regexp"
	"sync"
)

// lazy compiles a pattern at its first use, since most commands read no backlog.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
