package gitops

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// Remote is one of a repository's remotes. Nothing that it does prompts.
type Remote struct {
	Name string
	// URL is the address as configured, before any insteadOf. It may hold a
	// password, so it is not for showing.
	URL string
	// Timeout bounds each exchange with the remote, hooks included.
	Timeout time.Duration
	// Fallback, if set, is tried when git's own credentials are refused.
	Fallback Login

	repo *Repository
}

// Login is a user and password for git over HTTP.
type Login struct {
	// Site is the only scheme and host that is offered the password, as in
	// "https://github.com".
	Site     string
	User     string
	Password string
}

// Remote returns the remote of that name, with a Timeout of ten minutes. If
// there is none, the error is a sentence that matches ErrNotFound.
func (r *Repository) Remote(ctx context.Context, name string) (*Remote, error) {
	urls, err := r.git("config", "-z", "--get-all", "--", "remote."+name+".url").text(ctx)
	if exited(err, 1) {
		return nil, explained(ErrNotFound, "this repository has no remote named %q: add it with `git remote add %s <url>`", name, name)
	}
	if err != nil {
		return nil, err
	}
	url, _, _ := strings.Cut(urls, "\x00") // Git fetches from the first.
	return &Remote{Name: name, URL: url, Timeout: 10 * time.Minute, repo: r}, nil
}

// At returns a remote like this one, for another repository on its host.
func (m *Remote) At(url string) *Remote {
	other := *m
	other.Name, other.URL = url, url
	return &other
}

// Refs returns the remote's refs whose full names start with one of the
// prefixes, or all of them if none is given. Tags are not peeled.
func (m *Remote) Refs(ctx context.Context, prefixes ...string) (map[Ref]Hash, error) {
	out, err := m.exchange(ctx, "ls-remote", "--refs", "--", m.Name)
	if err != nil {
		return nil, m.explain(err)
	}
	if len(prefixes) == 0 {
		prefixes = []string{"refs/"}
	}
	refs := map[Ref]Hash{}
	for line := range strings.Lines(out) {
		hash, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		for _, prefix := range prefixes {
			if strings.HasPrefix(name, prefix) {
				refs[Ref(name)] = Hash(hash)
			}
		}
	}
	return refs, nil
}

// Refspec says what to fetch and where to keep it. Both sides may hold one "*".
type Refspec struct {
	// From is a full ref on the remote, or the id of a commit.
	From string
	// To is overwritten, so it may not be a branch or a tag.
	To Ref
}

func (s Refspec) valid() bool {
	pattern := func(name string) bool { return Ref(strings.Replace(name, "*", "x", 1)).valid() }
	folder, _, wild := strings.Cut(string(s.To), "*")
	for _, users := range []string{"refs/heads/", "refs/tags/"} {
		if s.To.hasPrefix(users) || wild && strings.HasPrefix(users, folder) {
			return false
		}
	}
	return (plumbing.IsHash(s.From) || pattern(s.From)) && pattern(string(s.To))
}

// Fetch writes the given refs and nothing else: no tag, no remote-tracking
// branch and no FETCH_HEAD. It returns ErrNotFound, and writes no ref, if the
// remote lacks a From. A pattern that matches nothing is no error.
func (m *Remote) Fetch(ctx context.Context, specs ...Refspec) error {
	if len(specs) == 0 {
		return nil
	}
	args := []string{"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=", "--", m.Name}
	for _, spec := range specs {
		if !spec.valid() {
			return fmt.Errorf("%q cannot be fetched into %q", spec.From, spec.To)
		}
		args = append(args, fmt.Sprintf("+%s:%s", spec.From, spec.To))
	}
	_, err := m.exchange(ctx, args...)
	if complained(err, "couldn't find remote ref", "not our ref", "unadvertised object") {
		return fmt.Errorf("fetch from %s: %w (%s)", m.Name, ErrNotFound, complaint(err))
	}
	return m.explain(err)
}

// noPrompts turns off the dialogs that git, ssh and Git Credential Manager
// open when there is no terminal.
var noPrompts = []string{"GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"}

// loginHelper reads the environment, since anyone can read a command line.
const loginHelper = `!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$SCRUM_GIT_USER" "$SCRUM_GIT_PASSWORD"; }; f`

// exchange runs a git command that talks to the remote.
func (m *Remote) exchange(ctx context.Context, args ...string) (string, error) {
	return m.exchangeWith(ctx, nil, args...)
}

// exchangeWith is exchange with more of git's settings.
func (m *Remote) exchangeWith(ctx context.Context, config []string, args ...string) (string, error) {
	bounded, cancel := context.WithTimeout(ctx, m.Timeout)
	defer cancel()
	cmd := m.repo.git(args...)
	cmd.env = noPrompts
	// A push to a mirror is forced, and deletes whatever it does not name.
	cmd.config = append([]string{"remote." + m.Name + ".mirror=false"}, config...)
	out, err := cmd.text(bounded)
	if m.Fallback.Password != "" && refusedLogin(err) {
		// The user's helpers are dropped, or git would save the password in them.
		cmd.config = append(cmd.config, "credential.helper=", "credential."+m.Fallback.Site+".helper="+loginHelper)
		cmd.env = append([]string{"SCRUM_GIT_USER=" + m.Fallback.User, "SCRUM_GIT_PASSWORD=" + m.Fallback.Password}, noPrompts...)
		out, err = cmd.text(bounded)
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return "", explained(ErrUnreachable, "git %s with %s did not end within %s: check your network and git's hooks, then try again", args[0], m.Name, m.Timeout)
	}
	return out, err
}
