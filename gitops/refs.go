package gitops

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/scrum-cli/scrum/internal/text"
)

// Ref is the full name of a reference, as in "refs/heads/main".
type Ref string

// BranchRef returns the ref of a local branch.
func BranchRef(name string) Ref { return Ref("refs/heads/" + name) }

// TagRef returns the ref of a tag.
func TagRef(name string) Ref { return Ref("refs/tags/" + name) }

func (ref Ref) hasPrefix(prefix string) bool { return strings.HasPrefix(string(ref), prefix) }

// valid applies the rules of git-check-ref-format(1) to a name below refs/.
func (ref Ref) valid() bool {
	name := string(ref)
	forbidden := func(c rune) bool { return c <= ' ' || strings.ContainsRune("\x7f~^:?*[\\", c) }
	if !ref.hasPrefix("refs/") || strings.HasSuffix(name, ".") || strings.ContainsFunc(name, forbidden) {
		return false
	}
	for _, sequence := range []string{"..", "@{", "//", "/.", ".lock/"} {
		if strings.Contains(name+"/", sequence) {
			return false
		}
	}
	return true
}

// maxComponentBytes leaves room for a suffix within a file name's 255 bytes.
const maxComponentBytes = 200

// RefSafe turns any text into one component of a ref or a file name. Letters,
// digits, dashes, underscores and the dots that git allows stay as they are;
// every other byte becomes a plus and two hex digits. A result of more than 200
// bytes is cut, and ends in a digest. Distinct texts give distinct results.
func RefSafe(name string) string {
	if name == "" {
		return "+"
	}
	var safe strings.Builder
	for at := 0; at < len(name); {
		c, size := utf8.DecodeRuneInString(name[at:])
		if unicode.IsLetter(c) || unicode.IsDigit(c) || c == '-' || c == '_' || c == '.' && dotAllowed(name, at) {
			safe.WriteRune(c)
			at += size
			continue
		}
		fmt.Fprintf(&safe, "+%02X", name[at])
		at++
	}
	if safe.Len() <= maxComponentBytes {
		return safe.String()
	}
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s++%x", text.Head(safe.String(), maxComponentBytes/2), digest[:16])
}

func dotAllowed(text string, at int) bool {
	rest := text[at+1:]
	return at > 0 && text[at-1] != '.' && rest != "" && rest != "lock"
}

// Resolve returns the commit that a revision names, through any tags, or
// ErrNotFound. The revision may be any text: it is never parsed as an option.
func (r *Repository) Resolve(ctx context.Context, rev string) (Hash, error) {
	// Two steps, since a suffix would become part of a name such as ":/text".
	found, err := r.objects.get(ctx, queryInfo, rev)
	if err == nil && found.kind != plumbing.CommitObject.String() {
		found, err = r.objects.get(ctx, queryInfo, string(found.hash)+"^{commit}")
	}
	if exited(err, 128) {
		// Some names are fatal to git, as is @{upstream} where there is none.
		return "", fmt.Errorf("revision %q: %w (%s)", rev, ErrNotFound, errorText(err))
	}
	if err != nil {
		return "", fmt.Errorf("revision %q: %w", rev, err)
	}
	return found.hash, nil
}

// ReadRef returns the object that exactly this ref names, without peeling a
// tag, or "" if there is no such ref.
func (r *Repository) ReadRef(ctx context.Context, ref Ref) (Hash, error) {
	if !ref.valid() {
		return "", nil
	}
	// A ref that moved recently is a loose file, which git replaces atomically.
	if text := readTrimmed(r.refPath(ref)); isID(text) {
		return Hash(text), nil
	}
	// The running cat-file can tell that there is none, but not which ref it found.
	if _, err := r.objects.get(ctx, queryInfo, string(ref)); errors.Is(err, ErrNotFound) {
		return "", nil
	}
	refs, err := r.listRefs(ctx, []string{string(ref)}, nil)
	return refs[ref], err
}

// Refs returns the refs whose full names start with one of the prefixes, or
// all of them if none is given. A prefix may end anywhere in a name, as
// "refs/heads/sprint-" does. Tags are not peeled.
func (r *Repository) Refs(ctx context.Context, prefixes ...string) (map[Ref]Hash, error) {
	var dirs []string
	for _, prefix := range prefixes {
		dirs = append(dirs, refDir(prefix))
	}
	return r.listRefs(ctx, dirs, prefixes)
}

// refDir returns the deepest directory that holds every ref with the prefix.
func refDir(prefix string) string {
	if !strings.HasPrefix(prefix, "refs/") {
		return "refs/"
	}
	return prefix[:strings.LastIndex(prefix, "/")+1]
}

// listRefs returns the refs that match one of git's patterns and one of the prefixes.
func (r *Repository) listRefs(ctx context.Context, patterns, prefixes []string) (map[Ref]Hash, error) {
	out, err := r.git(forEachRef(patterns)...).text(ctx)
	if err != nil {
		return nil, err
	}
	return parseRefs(out, prefixes), nil
}

// forEachRef returns the arguments that list refs for parseRefs.
func forEachRef(patterns []string) []string {
	return append([]string{"for-each-ref", "--format=%(objectname)%09%(refname)", "--"}, patterns...)
}

// parseRefs reads lines of an id, a tab and a name. It keeps the refs that
// have one of the prefixes, or all if there is none.
func parseRefs(listing string, prefixes []string) map[Ref]Hash {
	refs := map[Ref]Hash{}
	for line := range strings.Lines(listing) {
		hash, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if ref := Ref(name); len(prefixes) == 0 || slices.ContainsFunc(prefixes, ref.hasPrefix) {
			refs[ref] = Hash(hash)
		}
	}
	return refs
}

// refPath is where git keeps the ref until it is packed.
func (r *Repository) refPath(ref Ref) string {
	return filepath.Join(r.CommonDir, string(ref))
}
