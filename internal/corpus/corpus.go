// Package corpus gives tests the repositories that the first release stored.
// The README in cmd/scrum/testdata/formats/corpus describes them.
package corpus

import (
	"compress/bzip2"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

// Corpus is the stored repositories, ready to unpack.
type Corpus struct {
	Entries []Entry
	// packDir holds one indexed pack, with the objects of every entry.
	packDir string
}

// Entry is one repository as the release left it, on the branch main.
type Entry struct {
	Name string
	// Refs maps full ref names to hashes.
	Refs map[string]string
	// Files are what the release kept in .git/scrum, by their paths in the repository.
	Files gittest.Files
	// Answers are what the release printed for the entry, and CloneAnswers for its [Entry.Clone].
	Answers, CloneAnswers []Answer
	// Ending is nil if no work is left.
	Ending *Ending
}

// Answer is the output of a command that only reads.
type Answer struct {
	Args []string
	JSON json.RawMessage
}

// Ending is how the release took an unfinished entry to its end.
type Ending struct {
	// Files are what the scripted agent needs, such as backlog.md.
	Files gittest.Files
	// GitHub is nil if the entry needs none.
	GitHub *GitHub
	// Commands are what the user typed, as lines of shell.
	Commands []string
	// Calls are the agent calls that they made, sorted, each as ROLE or ROLE:STORY.
	Calls []string
	// Result is the last line that they printed.
	Result string
}

// GitHub is what the fake GitHub held.
type GitHub struct {
	Refs map[string]string
	// Pulls are numbered from 1.
	Pulls []Pull
}

// Pull is a pull request that is not merged.
type Pull struct {
	Author, Title, Body, Head, Base string
	Closed                          bool
	Comments                        []Comment
}

// Comment is a post in a pull request's conversation.
type Comment struct {
	Author, Body string
}

// Load reads the corpus. It can be used until the test and its subtests end.
func Load(tb testing.TB) *Corpus {
	tb.Helper()
	c := &Corpus{packDir: tb.TempDir()}
	must(tb, json.Unmarshal(read(tb, "entries.json.bz2"), &c.Entries))
	must(tb, os.WriteFile(filepath.Join(c.packDir, "pack-corpus.pack"), read(tb, "objects.pack.bz2"), 0o444))
	gittest.Git(tb, c.packDir, "index-pack", "pack-corpus.pack")
	return c
}

// read decompresses a file of the corpus.
func read(tb testing.TB, name string) []byte {
	tb.Helper()
	file, err := os.Open(filepath.Join(moduleRoot(tb), "cmd/scrum/testdata/formats/corpus", name))
	must(tb, err)
	defer file.Close()
	content, err := io.ReadAll(bzip2.NewReader(file))
	must(tb, err)
	return content
}

func moduleRoot(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	must(tb, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatal("the working directory is outside the module")
	return ""
}

// Entry returns the entry with that name.
func (c *Corpus) Entry(tb testing.TB, name string) Entry {
	tb.Helper()
	i := slices.IndexFunc(c.Entries, func(e Entry) bool { return e.Name == name })
	if i < 0 {
		tb.Fatalf("unknown corpus entry %q", name)
	}
	return c.Entries[i]
}

// Unpack makes dir the entry's repository, with main checked out.
func (c *Corpus) Unpack(tb testing.TB, e Entry, dir string) {
	tb.Helper()
	files := gittest.Files{".git/HEAD": "ref: refs/heads/main\n"}
	maps.Copy(files, e.Files)
	for ref, hash := range e.Refs {
		files[".git/"+ref] = hash + "\n"
	}
	gittest.Write(tb, dir, files)
	must(tb, os.CopyFS(filepath.Join(dir, ".git/objects/pack"), os.DirFS(c.packDir)))
	gittest.Git(tb, dir, "read-tree", "--reset", "-u", "HEAD")
}

// Clone returns what a plain clone has of the entry: its branches and tags, and no journal.
func (e Entry) Clone() Entry {
	refs := maps.Clone(e.Refs)
	maps.DeleteFunc(refs, func(ref, _ string) bool { return strings.HasPrefix(ref, "refs/scrum/") })
	return Entry{Name: e.Name, Refs: refs, Answers: e.CloneAnswers}
}

// Journals lists the ids of the entry's journals: its sprints, master plans, and reviews and fixes of pull requests.
func (e Entry) Journals() []string {
	var ids []string
	for _, ref := range slices.Sorted(maps.Keys(e.Refs)) {
		if isJournal, _ := path.Match("refs/scrum/*/journal", ref); isJournal {
			ids = append(ids, path.Base(path.Dir(ref)))
		}
	}
	return ids
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
