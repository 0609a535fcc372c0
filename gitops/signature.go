package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
)

// SignatureStatus is what can be told of a signature on this machine.
type SignatureStatus string

// The statuses of a signature.
const (
	SignatureGood SignatureStatus = "good"
	// SignatureUnknown means that git does not know or trust the key, or lacks
	// the program that checks such signatures.
	SignatureUnknown SignatureStatus = "unknown"
	// SignatureBad means that the signature is not one of this object, or that its key is revoked.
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
	cannotBeTold = regexp.MustCompile(`(?m)^(?:Good "git" signature with |\[GNUPG:\] (?:NO_PUBKEY|GOODSIG|EXPKEYSIG|EXPSIG) |(?:error|fatal): cannot (?:run|exec) )`)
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
		// Without a list git checks nothing. With an empty one it still tells a broken signature from a whole one.
		cmd.config = []string{allowedSigners + "=" + os.DevNull}
	}
	said, err := cmd.build(ctx).CombinedOutput()
	switch _, failed := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return Signature{}, ctx.Err()
	case err == nil:
		return Signature{Status: SignatureGood, Signer: string(signer.Expand(nil, []byte("$1$2"), said, signer.FindSubmatchIndex(said)))}, nil
	case !failed:
		return Signature{}, err
	case cannotBeTold.Match(said):
		return Signature{Status: SignatureUnknown}, nil
	default:
		return Signature{Status: SignatureBad}, nil
	}
}

func signingError(err error, setting string) error {
	return fmt.Errorf("git is set to sign and could not (%s): check user.signingKey and unlock that key in gpg-agent or ssh-agent, "+
		"or run `git config %s false`", complaint(err), setting)
}
