package gitops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/internal/credentials"
	"github.com/scrum-cli/scrum/internal/text"
)

// Remote is one of a repository's remotes. It never prompts.
type Remote struct {
	Name string
	// URL is the address as configured, before any insteadOf. It may hold a password, so
	// it must not be shown.
	URL string
	// Timeout bounds each exchange with the remote, and the pre-push hook.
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

// Remote returns the remote of that name, with a Timeout of ten minutes. If there is
// none, the error names the fix and matches ErrNotFound.
func (r *Repository) Remote(ctx context.Context, name string) (*Remote, error) {
	urls, err := r.git("config", "-z", "--get-all", "--", "remote."+name+".url").text(ctx)
	if exited(err, 1) {
		return nil, advice.Errorf("this repository has no remote named %q", name).WithFix("add it with `git remote add %s <url>`", name).Wrapping(ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	url, _, _ := strings.Cut(urls, "\x00") // Git fetches from the first.
	return &Remote{Name: name, URL: url, Timeout: 10 * time.Minute, repo: r}, nil
}

// At returns a remote with this one's timeout and login, for another repository
// on the same host, such as a fork. The URL is its name, and so is shown in errors.
func (r *Remote) At(url string) *Remote {
	other := *r
	other.Name, other.URL = url, url
	return &other
}

// Refs returns the remote's refs whose full names start with one of the
// prefixes, or all of them if none is given. Tags are not peeled.
func (r *Remote) Refs(ctx context.Context, prefixes ...string) (map[Ref]Hash, error) {
	out, err := r.exchange(ctx, "ls-remote", "--refs", "--", r.Name)
	if err != nil {
		return nil, r.explain(err)
	}
	return parseRefs(out, prefixes), nil
}

// noPrompts turns off the dialogs that git, ssh and Git Credential Manager
// open when there is no terminal.
var noPrompts = []string{"GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"}

// loginHelper reads the environment, since anyone can read a command line.
const loginHelper = `!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$SCRUM_GIT_USER" "$SCRUM_GIT_PASSWORD"; }; f`

// exchange runs a git command that talks to the remote.
func (r *Remote) exchange(ctx context.Context, args ...string) (string, error) {
	return r.exchangeWith(ctx, nil, args...)
}

// exchangeWith is exchange with more of git's settings.
func (r *Remote) exchangeWith(ctx context.Context, config []string, args ...string) (string, error) {
	bounded, cancel := awake.WithTimeout(ctx, r.Timeout)
	defer cancel()
	cmd := r.repo.git(args...)
	cmd.env = noPrompts
	if args[0] == "push" && hasCredentials() && r.pushesLocally(ctx) {
		cmd.unset = credentials.Variables()
	}
	// A push to a mirror is forced, and deletes whatever it does not name.
	cmd.config = append([]string{"remote." + r.Name + ".mirror=false"}, config...)
	out, err := cmd.text(bounded)
	if r.Fallback.Password != "" && authFailed(err) {
		// The user's helpers are dropped, or git would save the password in them.
		cmd.config = append(cmd.config, "credential.helper=", "credential."+r.Fallback.Site+".helper="+loginHelper)
		cmd.env = append([]string{"SCRUM_GIT_USER=" + r.Fallback.User, "SCRUM_GIT_PASSWORD=" + r.Fallback.Password}, noPrompts...)
		out, err = cmd.text(bounded)
	}
	return out, r.explainTimeout(ctx, bounded, args[0], err)
}

// explainTimeout names the fix if a command was ended by the remote's Timeout (in bounded) and not by ctx.
func (r *Remote) explainTimeout(ctx, bounded context.Context, name string, err error) error {
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return advice.Errorf("git %s with %s did not end within %s", name, r.Name, r.Timeout).
			WithFix("check your network and git's hooks, then try again").Wrapping(ErrUnreachable)
	}
	return err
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
	dir, _, wild := strings.Cut(string(s.To), "*")
	for _, users := range []string{"refs/heads/", "refs/tags/"} {
		if s.To.hasPrefix(users) || wild && strings.HasPrefix(users, dir) {
			return false
		}
	}
	return (isID(s.From) || pattern(s.From)) && pattern(string(s.To))
}

// Fetch writes the given refs and nothing else: no tag, no remote-tracking branch
// and no FETCH_HEAD. It returns ErrNotFound, and writes no ref, if the remote lacks
// a From. A pattern that matches nothing is not an error.
func (r *Remote) Fetch(ctx context.Context, specs ...Refspec) error {
	if len(specs) == 0 {
		return nil
	}
	args := []string{"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=", "--", r.Name}
	for _, spec := range specs {
		if !spec.valid() {
			return fmt.Errorf("invalid refspec: cannot fetch %q into %q", spec.From, spec.To)
		}
		args = append(args, fmt.Sprintf("+%s:%s", spec.From, spec.To))
	}
	_, err := r.exchange(ctx, args...)
	if stderrHas(err, "couldn't find remote ref", "not our ref", "unadvertised object") {
		return fmt.Errorf("fetch from %s: %w (%s)", r.Name, ErrNotFound, errorText(err))
	}
	return r.explain(err)
}

// ErrUnreachable means that a remote did not answer, and that trying again later may
// work. A push that fails this way may still have arrived.
var ErrUnreachable = errors.New("the remote cannot be reached")

func authFailed(err error) bool {
	return exited(err, 128) && stderrHas(err, "Authentication failed", "could not read Username", "could not read Password",
		"Permission denied (", "Permission to ", "returned error: 401", "returned error: 403", "Repository not found")
}

// explain names the cause of a failed exchange, where git's message shows it.
func (r *Remote) explain(err error) error {
	switch {
	case authFailed(err):
		return advice.Errorf("%s refused git's credentials (%s)", r.Name, outputTail(errorText(err))).
			WithFix("sign in as someone with access, with `gh auth login` and `gh auth setup-git`, or load your key with `ssh-add`")
	case stderrHas(err, "Host key verification failed"):
		return advice.Errorf("ssh does not trust the host of %s", r.Name).WithFix("run `git fetch %s` once in a terminal, and check the key that it shows", r.Name)
	case stderrHas(err, "does not appear to be a git repository", "' not found"):
		return advice.Errorf("there is no repository at the address of %s", r.Name).WithFix("correct it with `git remote set-url %s <url>`", r.Name)
	case stderrHas(err, "unable to access", "Could not read from remote repository", "unable to connect", "RPC failed", "hung up unexpectedly"):
		return advice.Errorf("%s cannot be reached (%s)", r.Name, outputTail(errorText(err))).
			WithFix("check your network and the remote's address, then try again").Wrapping(ErrUnreachable)
	}
	return err
}

// outputTail puts the end of some output on one line of bounded length.
func outputTail(output string) string {
	const limit = 600
	line := strings.Join(strings.Fields(output), " ")
	if len(line) <= limit {
		return line
	}
	return "…" + text.Tail(line, limit)
}

// NotFastForwardError means that the remote holds work that a push would lose.
type NotFastForwardError struct {
	Remote string
	// Refs are the refs that were refused, sorted.
	Refs []Ref
}

func (e *NotFastForwardError) Error() string {
	return fmt.Sprintf("%s on %s has commits that are not here: fetch them and merge, then push again", e.Refs[0], e.Remote)
}

// PushOptions says what to push.
type PushOptions struct {
	// Refs maps each of the remote's refs to the commit or tag object to put there.
	Refs map[Ref]Hash
	// Atomic moves all the refs or none.
	Atomic bool
	// SkipHook leaves out the pre-push hook, for refs that are not part of the project.
	SkipHook bool
}

// Push moves refs on the remote forward, and never forces: it returns a
// *NotFastForwardError instead. A ref that is already there is not an error. The
// user's pre-push hook runs first, without the credentials, and git updates
// remote-tracking branches as usual.
func (r *Remote) Push(ctx context.Context, opts PushOptions) error {
	if len(opts.Refs) == 0 {
		return nil
	}
	args := []string{"push", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"}
	if opts.Atomic {
		args = append(args, "--atomic")
	}
	args = append(args, "--", r.Name)
	for _, ref := range slices.Sorted(maps.Keys(opts.Refs)) {
		// To git, no id means "delete" and a leading plus means "force".
		if hash := opts.Refs[ref]; !ref.valid() || !isID(hash) || hash == zeroHash {
			return fmt.Errorf("invalid refspec: cannot push %q to %q", hash, ref)
		}
		args = append(args, fmt.Sprintf("%s:%s", opts.Refs[ref], ref))
	}
	if !opts.SkipHook {
		if err := r.runPrePush(ctx, opts.Refs); err != nil {
			return err
		}
	}
	out, err := r.exchange(ctx, args...)
	refused := rejectedRefs(out)
	if !exited(err, 1) || len(refused) == 0 {
		return r.explain(err)
	}
	// When a connection drops, git may send the push again, and conflict with its own first attempt.
	if stderrHas(err, "cannot lock ref") && r.hasRefs(ctx, opts.Refs) {
		return nil
	}
	return r.explainRejections(refused, err)
}

// hasRefs reports whether the remote has all the refs at the wanted commits.
func (r *Remote) hasRefs(ctx context.Context, wanted map[Ref]Hash) bool {
	refs, _ := r.Refs(ctx)
	maps.DeleteFunc(refs, func(ref Ref, _ Hash) bool { return wanted[ref] == "" })
	return maps.Equal(refs, wanted)
}

// CheckPush returns an error that names the fix unless the remote would accept a
// push with these credentials. It changes nothing and runs no hook.
func (r *Remote) CheckPush(ctx context.Context) error {
	_, err := r.exchange(ctx, "push", "--dry-run", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--", r.Name, "HEAD:refs/scrum/probe")
	return r.explain(err)
}

// rejectedRefs reads git's reason for each refused ref from `push --porcelain`.
func rejectedRefs(out string) map[Ref]string {
	refused := map[Ref]string{}
	for line := range strings.Lines(out) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 3 && fields[0] == "!" {
			_, ref, _ := strings.Cut(fields[1], ":")
			refused[Ref(ref)] = fields[2]
		}
	}
	return refused
}

func (r *Remote) explainRejections(refused map[Ref]string, err error) error {
	var behind []Ref
	output := errorText(err)
	for _, ref := range slices.Sorted(maps.Keys(refused)) {
		output += fmt.Sprintf(" %s %s", ref, refused[ref])
		// A push that lost a race passed git's own test, and failed on the remote.
		raced := containsAny(output, "cannot lock ref '"+string(ref)+"': is at", "cannot lock ref '"+string(ref)+"': reference already exists")
		if raced || containsAny(refused[ref], "non-fast-forward", "fetch first", "already exists", "incorrect old value") {
			behind = append(behind, ref)
		}
	}
	switch {
	case len(behind) > 0:
		return &NotFastForwardError{Remote: r.Name, Refs: behind}
	case containsAny(output, "`workflow` scope", "`workflows` permission"):
		return advice.Errorf("%s refused a change to .github/workflows, because the token lacks the `workflow` scope", r.Name).
			WithFix("run `gh auth refresh --scopes workflow`, or give the token the Workflows permission")
	case containsAny(output, "GH006", "GH013", "protected branch"):
		return advice.Errorf("%s refused the push under its rules for protected branches (%s)", r.Name, outputTail(output)).
			WithFix("meet those rules, or have an administrator exempt this branch")
	}
	return fmt.Errorf("%s refused the push: %s", r.Name, outputTail(output))
}

// deleteBatch keeps a command line short, and a push within what hosts accept.
const deleteBatch = 500

// Delete removes refs that are not part of the project from the remote. It runs no hook.
func (r *Remote) Delete(ctx context.Context, refs ...Ref) error {
	for batch := range slices.Chunk(refs, deleteBatch) {
		args := []string{"push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--", r.Name}
		for _, ref := range batch {
			if !ref.valid() || ref.hasPrefix("refs/heads/") || ref.hasPrefix("refs/tags/") {
				return fmt.Errorf("%q may not be deleted from %s", ref, r.Name)
			}
			args = append(args, ":"+string(ref))
		}
		if _, err := r.exchange(ctx, args...); err != nil {
			return r.explain(err)
		}
	}
	return nil
}

// PushLargeFiles uploads the LFS files that a commit needs, which Push does
// only after a pre-push hook. A clone that has none starts no process.
func (r *Remote) PushLargeFiles(ctx context.Context, commit Hash) error {
	if !pathExists(filepath.Join(r.repo.CommonDir, "lfs", "objects")) {
		return nil
	}
	// A file that this clone lacks came from the remote.
	if _, err := r.exchangeWith(ctx, []string{"lfs.allowIncompletePush=true"}, "lfs", "push", "--", r.Name, string(commit)); err != nil {
		return fmt.Errorf("upload the LFS files: %w", r.explain(err))
	}
	return nil
}
