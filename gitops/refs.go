package gitops

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
)

// Ref is the full name of a reference, as in "refs/heads/main".
type Ref string

// BranchRef returns the ref of a local branch.
func BranchRef(name string) Ref { return Ref("refs/heads/" + name) }

// ValidBranch reports whether `git branch` accepts the name.
func ValidBranch(name string) bool {
	return BranchRef(name).valid() && !strings.HasPrefix(name, "-") && name != "HEAD" && name != "@"
}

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
	return r.listRefs(ctx, immutable.Map(prefixes, refDir), prefixes)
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

// ErrRefMoved means that a ref was not where the caller expected it, and that
// nothing was changed.
var ErrRefMoved = errors.New("ref moved")

// RefUpdate is a compare-and-swap of one ref.
type RefUpdate struct {
	Ref Ref
	// Old is where the ref must be. Empty means that it must not exist.
	Old Hash
	// New is where the ref goes. Empty deletes it.
	New Hash
	// Force ignores Old.
	Force bool
}

// zeroHash is how git writes "no object".
const zeroHash Hash = "0000000000000000000000000000000000000000"

// UpdateRefs makes all the updates or none. It returns ErrRefMoved if a ref is
// not at its Old, and ErrNotFound if a New is not in the repository. A symbolic
// ref is replaced, never followed. Git moves the refs in the order given and
// deletes last, so a crash of git itself can leave only the first ones moved.
func (r *Repository) UpdateRefs(ctx context.Context, updates ...RefUpdate) error {
	if len(updates) == 0 {
		return nil
	}
	var script strings.Builder
	for _, update := range updates {
		if !update.Ref.valid() {
			return fmt.Errorf("invalid ref name %q", update.Ref)
		}
		if strings.ContainsRune(string(update.Old+update.New), 0) {
			return fmt.Errorf("update %s from %q to %q: %w", update.Ref, update.Old, update.New, ErrNotFound)
		}
		old := cmp.Or(update.Old, zeroHash)
		if update.Force {
			old = ""
		}
		fmt.Fprintf(&script, "update %s\x00%s\x00%s\x00", update.Ref, cmp.Or(update.New, zeroHash), old)
	}
	return writeRefs(func() error {
		return r.refWriters.use(ctx, func(p *pooledProcess) error { return r.transact(p, script.String()) })
	})
}

// transact sends "commit" only after git has locked the refs. Without it git drops
// the transaction. So the successor of a killed process can see a pending move from
// its lock.
func (r *Repository) transact(p *pooledProcess, script string) error {
	for _, request := range []string{"start\x00", script + "prepare\x00"} {
		if _, err := p.ask(request); err != nil {
			return err
		}
	}
	if r.refWriters.stale(p) {
		return errors.New("the refs were packed during the update")
	}
	_, err := p.ask("commit\x00")
	return err
}

func (r *Repository) newRefWriters() *processPool {
	cmd := r.git("update-ref", "--no-deref", "-z", "--stdin")
	cmd.config = waitForLocks
	return r.processPool(cmd, writerLifetime)
}

var waitForLocks = []string{"core.filesRefLockTimeout=1000", "core.packedRefsTimeout=1000", "reftable.lockTimeout=1000"}

// lockAttempts bounds the wait for another program's lock. Within an attempt git
// waits a second; between attempts it releases the locks that it has, which frees
// two transactions that wait for each other.
const lockAttempts = 3

var heldLock = regexp.MustCompile(`Unable to create '(.*\.lock)': File exists`)

// writeRefs retries a write while refs are locked, and explains why git refused it.
func writeRefs(write func() error) (err error) {
	for range lockAttempts {
		if err = write(); !stderrHas(err, "File exists", "cannot lock references") {
			break
		}
	}
	switch {
	case err == nil:
		return nil
	case stderrHas(err, "aborted by hook", "aborted by the reference-transaction hook"):
		return fmt.Errorf("the repository's reference-transaction hook refused to move a ref (%s): change the hook to allow it", errorText(err))
	case stderrHas(err, "nonexistent object"):
		return fmt.Errorf("%w: %s", ErrNotFound, errorText(err))
	case stderrHas(err, "but expected", "already exists", "unable to resolve reference"):
		return fmt.Errorf("%w: %s", ErrRefMoved, errorText(err))
	}
	if lock := heldLock.FindStringSubmatch(err.Error()); lock != nil {
		return fmt.Errorf("the lock file %s is in the way: if no other git is running, delete it", filepath.Clean(lock[1]))
	}
	return err
}

// lockGrace is far longer than a live git holds the lock of a ref.
const lockGrace = 2 * time.Second

// ClearLocks removes the lock files that a killed git left on the refs whose
// names start with one of the prefixes. The caller must be the only writer of
// those refs. Since `git gc` locks any ref for an instant, a lock is removed
// only once it is two seconds old, and ClearLocks waits for that.
func (r *Repository) ClearLocks(prefixes ...string) error {
	var locks []string
	err := fs.WalkDir(os.DirFS(r.CommonDir), "refs", func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil // Git removes directories as they empty.
		}
		if err != nil {
			return err
		}
		ref, isLock := strings.CutSuffix(name, ".lock")
		if isLock && !entry.IsDir() && slices.ContainsFunc(prefixes, Ref(ref).hasPrefix) {
			locks = append(locks, filepath.Join(r.CommonDir, name))
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("look for stale locks: %w", err)
	}
	for _, lock := range locks {
		if err := clearStaleLock(lock, lockGrace); err != nil {
			return err
		}
	}
	return nil
}

// deletionGrace allows for `git pack-refs`, which reads every ref under that lock.
const deletionGrace = 10 * time.Second

// ClearDeletionLock removes the lock on packed-refs that a git leaves if it is
// killed while it deletes a ref. One that is rewriting that file keeps its lock.
func (r *Repository) ClearDeletionLock() error {
	packed := filepath.Join(r.CommonDir, "packed-refs")
	if pathExists(packed + ".new") {
		return nil
	}
	return clearStaleLock(packed+".lock", deletionGrace)
}

// clearStaleLock removes a lock file that outlasts the grace period.
func clearStaleLock(path string, grace time.Duration) error {
	first, err := os.Lstat(path)
	if err != nil {
		return nil // No lock, or an error that git reports better.
	}
	for stale := time.Now().Add(grace - max(0, time.Since(first.ModTime()))); time.Now().Before(stale); {
		time.Sleep(10 * time.Millisecond)
		if now, err := os.Lstat(path); err != nil || !now.ModTime().Equal(first.ModTime()) {
			return nil
		}
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("remove a stale lock: %w", err)
	}
	return nil
}
