// Command docgen writes what is generated from scrum's command tree:
//
//	go run ./cmd/internal/docgen DIR
//
// gives DIR/man1/*.1, DIR/completions/{scrum.bash,_scrum,scrum.fish} and
// DIR/commands.md. The last is docs/commands.md, which a test keeps fresh:
//
//	go test ./cmd/internal/docgen -update
package main

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/scrum-cli/scrum/cmd/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: docgen DIR")
		os.Exit(2)
	}
	if err := writeAll(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "docgen:", err)
		os.Exit(1)
	}
}

func writeAll(dir string) error {
	root := cli.Tree()
	top := describe(root)
	files := map[string]func(io.Writer) error{
		"commands.md":            func(w io.Writer) error { return writeReference(w, top) },
		"completions/scrum.bash": func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"completions/_scrum":     root.GenZshCompletion,
		"completions/scrum.fish": func(w io.Writer) error { return root.GenFishCompletion(w, true) },
	}
	for _, page := range top.All() {
		files["man1/"+page.Name()+".1"] = func(w io.Writer) error { return layouts.ExecuteTemplate(w, "man.tmpl", page) }
	}
	for name, generate := range files {
		if err := writeFile(filepath.Join(dir, name), generate); err != nil {
			return fmt.Errorf("write %s: %w", name, err)
		}
	}
	return nil
}

func writeFile(path string, generate func(io.Writer) error) error {
	var text bytes.Buffer
	if err := generate(&text); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}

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
			uses[flag]++
			if uses[flag] == sharedBy && !explained {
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
