package templates

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/jba/templatecheck"

	"github.com/scrum-cli/scrum/internal/corpus"
	"github.com/scrum-cli/scrum/templates/data"
)

// checkTypes type-checks every branch of the templates, where a rendering takes only some.
func checkTypes(t *testing.T, overrides map[string]string) {
	t.Helper()
	set, err := New(overrides)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range Names() {
		var dot any = data.Prompt{}
		switch {
		case name == "prompts/parts/proof.md", name == "documents/figures.md", name == "documents/trends.md", name == "documents/findings.md":
			continue // They are checked with what each of their callers passes.
		case name == "prompts/parts/test-warnings.md", name == "prompts/parts/open-findings.md":
			dot = data.Round{}
		case name == "prompts/parts/test-table.md":
			dot = &data.Story{}
		case name == "documents/artifacts.md":
			dot = data.Artifacts{}
		case name == "prompts/nudge.md":
			dot = data.Nudge{}
		case strings.HasPrefix(name, "documents/"):
			dot = data.Page{}
		}
		if err := templatecheck.CheckText(set.root.Lookup(name), dot); err != nil {
			t.Error(err)
		}
	}
}

func TestTemplatesFitTheirData(t *testing.T) {
	t.Parallel()
	checkTypes(t, nil)
}

func TestReleasedTemplatesFitTheirData(t *testing.T) {
	t.Parallel()
	stored, dir := corpus.Load(t), t.TempDir()
	stored.Unpack(t, stored.Entry(t, "templates"), dir)
	released, files := map[string]string{}, os.DirFS(filepath.Join(dir, Dir))
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(files, name)
		released[name] = string(text)
		return err
	})
	if err != nil || len(released) == 0 {
		t.Fatalf("read %d templates: %v", len(released), err)
	}
	checkTypes(t, released)
}

// A type of another package would make all of its names part of the templates' API.
func TestDataHasOnlyItsOwnTypes(t *testing.T) {
	t.Parallel()
	own := reflect.TypeFor[data.Page]().PkgPath()
	seen := map[reflect.Type]bool{}
	var visit func(typ reflect.Type, path string)
	visit = func(typ reflect.Type, path string) {
		if seen[typ] {
			return
		}
		seen[typ] = true
		if typ.PkgPath() != "" && typ.PkgPath() != own || typ.Kind() == reflect.Interface {
			t.Errorf("%s has the type %s", path, typ)
			return
		}
		switch typ.Kind() {
		case reflect.Map:
			visit(typ.Key(), path)
			visit(typ.Elem(), path)
		case reflect.Pointer, reflect.Slice:
			visit(typ.Elem(), path)
		case reflect.Func:
			for out := range typ.Outs() {
				visit(out, path)
			}
		case reflect.Struct:
			for _, field := range reflect.VisibleFields(typ) {
				if field.IsExported() {
					visit(field.Type, path+"."+field.Name)
				}
			}
		}
		for method := range reflect.PointerTo(typ).Methods() {
			visit(method.Type, path+"."+method.Name)
		}
	}
	visit(reflect.TypeFor[data.Nudge](), "Nudge")
	visit(reflect.TypeFor[data.Page](), "Page")
}
