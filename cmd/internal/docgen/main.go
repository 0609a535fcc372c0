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
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/cmd/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: manual DIR")
		os.Exit(2)
	}
	if err := writeAll(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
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
