package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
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
	tag, err := decode(ctx, r.objects, hash, plumbing.TagObject, parseTag)
	if errors.Is(err, ErrNotFound) {
		return Tag{}, fmt.Errorf("%s: %w", name, ErrLightweight)
	}
	return tag, err
}

// TagOptions describes a tag to make.
type TagOptions struct {
	Name   string
	Target Hash
	// Message is kept as it is, except that a missing final newline is added: a
	// signature has to start on a line of its own.
	Message string
}

// CreateTag makes an annotated tag, signed if git is set to sign tags. It
// returns ErrRefMoved if the name is taken.
func (r *Repository) CreateTag(ctx context.Context, opts TagOptions) error {
	// A message implies --annotate, and passing that flag would turn off
	// tag.forceSignAnnotated.
	cmd := r.git("tag", "--cleanup=verbatim", "--file=-", "--", opts.Name, string(opts.Target))
	cmd.config = append(cmd.config, waitForLocks...)
	err := writeRefs(func() error {
		cmd.stdin = strings.NewReader(strings.TrimSuffix(opts.Message, "\n") + "\n")
		return cmd.run(ctx)
	})
	if stderrHas(err, "unable to sign", "signingkey") {
		return signingError(err, "tag.gpgSign")
	}
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := r.protectTag(ctx, opts); err != nil {
		return err
	}
	return r.dropIfUnsigned(ctx, opts.Name)
}

// dropIfUnsigned deletes a new tag that should have been signed and is not. When
// ssh-keygen fails, git 2.39 still makes the tag and exits 0.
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

// SignatureStatus is the result of verifying a signature on this machine.
type SignatureStatus string

// The statuses of a signature.
const (
	SignatureGood SignatureStatus = "good"
	// SignatureUnknown means that git does not know or trust the key, or lacks
	// the program that checks such signatures.
	SignatureUnknown SignatureStatus = "unknown"
	// SignatureBad means that the signature does not match this object, or that its key is revoked.
	SignatureBad SignatureStatus = "bad"
)

// Signature is the outcome of checking a signature.
type Signature struct {
	Status SignatureStatus
	// Signer is the name that the user's keys give to a good signature.
	Signer string
}

var (
	signer       = regexp.MustCompile(`(?m)^(?:\[GNUPG:\] GOODSIG \S+ (.+)|Good "git" signature for (.+) with )`)
	unverifiable = regexp.MustCompile(`(?m)^(?:Good "git" signature with |\[GNUPG:\] (?:NO_PUBKEY|GOODSIG|EXPKEYSIG|EXPSIG) |(?:error|fatal): cannot (?:run|exec) )`)
)

// CheckSignature checks a signed tag against the keys that the user's git trusts.
func (r *Repository) CheckSignature(ctx context.Context, tag Tag) (Signature, error) {
	const allowedSigners = "gpg.ssh.allowedSignersFile"
	signers, err := r.git("config", "--default=", "--get", allowedSigners).text(ctx)
	if err != nil {
		return Signature{}, err
	}
	cmd := r.git("verify-tag", "--raw", string(tag.Hash))
	if signers == "" {
		// Without a list git checks nothing. With an empty one it still tells an invalid
		// signature from a valid one.
		cmd.config = []string{allowedSigners + "=" + os.DevNull}
	}
	output, err := cmd.build(ctx).CombinedOutput()
	switch _, failed := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return Signature{}, ctx.Err()
	case err == nil:
		return Signature{Status: SignatureGood, Signer: string(signer.Expand(nil, []byte("$1$2"), output, signer.FindSubmatchIndex(output)))}, nil
	case !failed:
		return Signature{}, err
	case unverifiable.Match(output):
		return Signature{Status: SignatureUnknown}, nil
	default:
		return Signature{Status: SignatureBad}, nil
	}
}

func signingError(err error, setting string) error {
	return fmt.Errorf("git is set to sign and could not (%s): check user.signingKey and unlock that key in gpg-agent or ssh-agent, "+
		"or run `git config %s false`", errorText(err), setting)
}
