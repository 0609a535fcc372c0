package main

import (
	"cmp"
	"embed"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/template"
)

//go:embed *.tmpl
var layoutFiles embed.FS

var layouts = template.Must(template.New("").Funcs(template.FuncMap{
	"roff":     roff,
	"upper":    strings.ToUpper,
	"markdown": markdown.Replace,
}).ParseFS(layoutFiles, "*.tmpl"))

var (
	// Roff would turn these into typographic signs, which no shell takes.
	roffSigns   = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, `"`, `\(dq`, "~", `\(ti`, "^", `\(ha`)
	roffRequest = regexp.MustCompile(`(?m)^\.`)
)

// roff escapes text, so that it is shown as it is written.
func roff(text string) string {
	return roffRequest.ReplaceAllLiteralString(roffSigns.Replace(text), `\&.`)
}

// sharedBy is how many commands must have a flag for the reference to explain it only once.
const sharedBy = 5

// markdown puts text on one line, and keeps a placeholder from being taken for HTML.
var markdown = strings.NewReplacer("\n", " ", "<", `\<`, "*", `\*`, "$", `\$`)

type reference struct {
	Root   page
	Shared []option
}

func writeReference(w io.Writer, root page) error {
	r, uses := reference{Root: root}, map[option]int{}
	for _, p := range root.All() {
		for _, flag := range p.Flags {
			explained := slices.ContainsFunc(r.Shared, func(other option) bool { return other.Name == flag.Name })
			if uses[flag]++; uses[flag] == sharedBy && !explained {
				r.Shared = append(r.Shared, flag)
			}
		}
	}
	slices.SortStableFunc(r.Shared, func(a, b option) int { return cmp.Compare(a.Name, b.Name) })
	return layouts.ExecuteTemplate(w, "reference.tmpl", r)
}

// Own lists the flags that are explained under the command.
func (r reference) Own(p page) []option {
	return slices.DeleteFunc(slices.Clone(p.Flags), func(flag option) bool { return slices.Contains(r.Shared, flag) })
}

// Borrowed lists the command's shared flags, less the one that every command has.
func (r reference) Borrowed(p page) []option {
	return slices.DeleteFunc(slices.Clone(p.Flags), func(flag option) bool { return !slices.Contains(r.Shared, flag) || flag.Name == "--json" })
}
