package main

import (
	_ "embed"
	"io"
	"regexp"
	"strings"
	"text/template"
)

//go:embed man.tmpl
var manLayout string

var manTemplate = template.Must(template.New("man").Funcs(template.FuncMap{"roff": roff, "upper": strings.ToUpper}).Parse(manLayout))

func writeMan(w io.Writer, p page) error { return manTemplate.Execute(w, p) }

var (
	// Roff would turn these into typographic signs, which no shell takes.
	roffSigns   = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, `"`, `\(dq`, "~", `\(ti`, "^", `\(ha`)
	roffRequest = regexp.MustCompile(`(?m)^\.`)
)

// roff escapes text, so that it is shown as it is written.
func roff(text string) string {
	return roffRequest.ReplaceAllLiteralString(roffSigns.Replace(text), `\&.`)
}
