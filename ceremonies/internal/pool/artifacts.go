package pool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/redact"
	"github.com/scrum-cli/scrum/sprints/artifacts"
)

// ArtifactsName ends the name of the saved ref that holds a call's artifacts.
const ArtifactsName = "artifacts"

// maxOmitted bounds the files that are named as left out.
const maxOmitted = 20

// saveArtifacts puts the files that the agent left as evidence on a ref. It
// returns nil, and runs no git, if there are none.
func (r *Runner) saveArtifacts(ctx context.Context, open openCall) (*artifacts.Set, error) {
	root, err := os.OpenRoot(r.callDir(open.ID))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	reader := artifactReader{root: root, secrets: r.secrets.Load(), paths: Paths(r.Repo, r.Config)}
	reader.readAll()
	set := &reader.set
	set.Role = open.Request.Role
	switch {
	case len(set.Files) == 0 && len(set.Omitted) == 0:
		return nil, nil
	case len(set.Files) == 0:
		return set, nil
	}

	tree, err := r.Repo.EditTree(ctx, "", reader.edits)
	if err != nil {
		return nil, err
	}
	set.Commit, err = r.Repo.CommitTree(ctx, gitops.CommitOptions{Tree: tree, Message: fmt.Sprintf("Artifacts of %s\n", open.ID), Scratch: true})
	if err != nil {
		return nil, err
	}
	// An earlier driver's git may have been killed while it saved them.
	ref := r.savedRef(open.ID, ArtifactsName)
	if err := r.Repo.ClearLocks(string(ref)); err != nil {
		return nil, err
	}
	return set, r.Repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: ref, New: set.Commit, Force: true})
}

// discardArtifacts removes the originals, which are neither bounded nor redacted.
// Nothing reads what it cannot remove.
func discardArtifacts(callDir string) {
	if root, err := os.OpenRoot(callDir); err == nil {
		_ = root.RemoveAll(call.Artifacts(""))
		_ = root.Close()
	}
}

// artifactReader decides what is kept of a call's artifacts. Nothing that an
// agent does to them fails its call.
type artifactReader struct {
	// root is the call's directory.
	root    *os.Root
	secrets *redact.Set
	paths   localpath.Map

	set   artifacts.Set
	edits []gitops.Edit
	total int64
}

func (a *artifactReader) readAll() {
	dir := call.Artifacts("")
	if info, err := a.root.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return
	} else if err != nil || !info.IsDir() {
		a.set.Omitted = []string{"*: " + call.ArtifactsVariable + " was no longer a directory"}
		return
	}
	// The function returns no error, and neither does the walk.
	_ = fs.WalkDir(a.root.FS(), dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return nil
		}
		name := artifacts.Name(a.secrets.Redact(strings.TrimPrefix(file, dir+string(filepath.Separator))), a.set.Files)
		reason := unreadable
		if err == nil {
			reason = a.keep(file, name, entry)
		}
		switch {
		case reason == "":
		case len(a.set.Omitted) < maxOmitted:
			a.set.Omitted = append(a.set.Omitted, name+": "+reason)
		default:
			a.set.Omitted = append(a.set.Omitted, "*: every file from "+name+" on, since too many were left out")
			return fs.SkipAll
		}
		return nil
	})
}

const unreadable = "cannot be read"

// keep adds a file under a name, or returns why it is left out.
func (a *artifactReader) keep(file, name string, entry fs.DirEntry) (reason string) {
	if !entry.Type().IsRegular() {
		return "not a regular file"
	}
	if len(a.set.Files) == artifacts.MaxFiles {
		return fmt.Sprintf("over the limit of %d files", artifacts.MaxFiles)
	}
	content, err := a.read(file)
	if err != nil {
		return unreadable
	}
	if len(content) > artifacts.MaxFileSize {
		return "over the limit of " + artifacts.FormatSize(artifacts.MaxFileSize) + " for a file"
	}
	// A PDF may have no NUL byte, and its offsets do not survive an edit.
	switch raw := string(content); {
	case bytes.IndexByte(content, 0) < 0 && !strings.HasPrefix(raw, "%PDF"):
		content = []byte(a.paths.Shorten(a.secrets.Redact(raw)))
	case len(a.secrets.Spans(raw)) > 0:
		return "holds a secret, and is not text that can be redacted"
	case a.paths.Shorten(raw) != raw:
		return "names a directory of this machine, and is not text that can be edited"
	}
	size := int64(len(content))
	if a.total+size > artifacts.MaxTotalSize {
		return "over the limit of " + artifacts.FormatSize(artifacts.MaxTotalSize) + " for a call"
	}
	a.total += size
	a.set.Files = append(a.set.Files, artifacts.File{Name: name, Size: size})
	a.edits = append(a.edits, gitops.Edit{Path: name, Content: content})
	return ""
}

// read returns one byte more than a file may have, at most.
func (a *artifactReader) read(file string) ([]byte, error) {
	// A process that escaped the agent's supervisor could have put a pipe there since.
	opened, err := a.root.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	if info, err := opened.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(err, fs.ErrInvalid)
	}
	return io.ReadAll(io.LimitReader(opened, artifacts.MaxFileSize+1))
}
