package gitops

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// ErrLightweight means that a tag is only a ref, with no message.
var ErrLightweight = errors.New("not an annotated tag")

// Tag is an annotated tag.
type Tag struct {
	// Hash is the tag object, and Target is what it tags.
	Hash, Target Hash
	// Message is without the signature.
	Message string
	// Signed says that there is a signature. CheckSignature says whether it is good.
	Signed bool
}

// ReadTag returns the tag with that short name, ErrNotFound or ErrLightweight.
func (r *Repository) ReadTag(ctx context.Context, name string) (Tag, error) {
	hash, err := r.ReadRef(ctx, TagRef(name))
	if err != nil {
		return Tag{}, err
	}
	if hash == "" {
		return Tag{}, fmt.Errorf("tag %s: %w", name, ErrNotFound)
	}
	var stored object.Tag
	err = r.objects.decode(ctx, hash, plumbing.TagObject, stored.Decode)
	if errors.Is(err, ErrNotFound) {
		return Tag{}, fmt.Errorf("%s: %w", name, ErrLightweight)
	}
	if err != nil {
		return Tag{}, err
	}
	return Tag{Hash: hash, Target: hashOf(stored.Target), Message: stored.Message, Signed: stored.PGPSignature != ""}, nil
}

// TagOptions describes a tag to make.
type TagOptions struct {
	Name   string
	Target Hash
	// Message is kept as it is, but for a final newline if it lacks one: a
	// signature has to start on a line of its own.
	Message string
}

// CreateTag makes an annotated tag, signed if git is set to sign tags. It
// returns ErrRefMoved if the name is taken.
func (r *Repository) CreateTag(ctx context.Context, opts TagOptions) error {
	// A message implies --annotate, and spelling that out would turn off
	// tag.forceSignAnnotated.
	cmd := r.git("tag", "--cleanup=verbatim", "--file=-", "--", opts.Name, string(opts.Target))
	cmd.config = append(cmd.config, waitForLocks...)
	err := writeRefs(func() error {
		cmd.stdin = strings.NewReader(strings.TrimSuffix(opts.Message, "\n") + "\n")
		return cmd.run(ctx)
	})
	if complained(err, "unable to sign", "signingkey") {
		return signingError(err, "tag.gpgSign")
	}
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := r.secureTag(ctx, opts); err != nil {
		return err
	}
	return r.dropIfUnsigned(ctx, opts.Name)
}

// dropIfUnsigned deletes a new tag that should have been signed and is not.
// When ssh-keygen fails, git 2.39 makes the tag all the same and exits 0.
func (r *Repository) dropIfUnsigned(ctx context.Context, name string) error {
	tag, err := r.ReadTag(ctx, name)
	if err != nil || tag.Signed {
		return err
	}
	for _, setting := range []string{"tag.gpgSign", "tag.forceSignAnnotated"} {
		sign, err := r.configBool(ctx, setting)
		if err != nil {
			return err
		}
		if sign {
			dropped := r.UpdateRefs(ctx, RefUpdate{Ref: TagRef(name), Old: tag.Hash})
			return errors.Join(signingError(errors.New("the signing program gave no signature"), setting), dropped)
		}
	}
	return nil
}
