package fakehub

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
)

// updateHook refuses pushes with GitHub's messages.
const updateHook = `#!/bin/sh
if [ "$1" = "$HUB_PROTECTED" ]; then
	echo "error: GH006: Protected branch update failed for $1." >&2
	exit 1
fi
if [ -n "$HUB_NO_WORKFLOWS" ] && [ -n "$(git rev-list -1 "$3" --not --all -- .github/workflows)" ]; then
	echo 'refusing to allow an OAuth App to create or update workflow without ` + "`workflow`" + ` scope' >&2
	exit 1
fi
`

func (h *Hub) create() {
	h.git("init", "--quiet", "--bare", "--template=", "--initial-branch="+DefaultBranch)
	h.git("config", "receive.hideRefs", "refs/pull")
	h.git("config", "transfer.hideRefs", forksPrefix)
	h.git("config", "uploadpack.allowAnySHA1InWant", "true")
	h.git("config", "receive.autoGC", "false")
	h.git("config", "http.receivePack", "true")
	hooks := filepath.Join(h.dir, "hooks")
	if err := cmp.Or(os.MkdirAll(hooks, 0o755), os.WriteFile(filepath.Join(hooks, "update"), []byte(updateHook), 0o755)); err != nil {
		h.fail("write a hook: %w", err)
	}
}

// environ keeps the user's configuration from the hub's git.
func (h *Hub) environ() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_COMMITTER_NAME=GitHub", "GIT_COMMITTER_EMAIL=github@example.com",
	}
}

// try runs git as the login, and returns its trimmed output.
func (h *Hub) try(login, stdin string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Env = append(h.environ(), "GIT_DIR="+h.dir, "GIT_AUTHOR_NAME="+login, "GIT_AUTHOR_EMAIL="+login+"@example.com")
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}

// gitAs is try for a command that should not fail.
func (h *Hub) gitAs(login, stdin string, args ...string) string {
	out, err := h.try(login, stdin, args...)
	if err != nil {
		h.fail("git %q: %w", args, err)
	}
	return out
}

func (h *Hub) git(args ...string) string { return h.gitAs("GitHub", "", args...) }

func (h *Hub) isAncestor(ancestor, descendant gitops.Hash) bool {
	_, err := h.try("", "", "merge-base", "--is-ancestor", string(ancestor), string(descendant))
	return err == nil
}

func (h *Hub) mergeTree(ours, theirs gitops.Hash) (tree string, clean bool) {
	tree, err := h.try("", "", "merge-tree", "--write-tree", string(ours), string(theirs))
	return tree, err == nil
}

func (h *Hub) commit(login, message, tree string, parents ...gitops.Hash) gitops.Hash {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", string(parent))
	}
	return gitops.Hash(h.gitAs(login, message+"\n", args...))
}

// commitFiles puts a commit with the files on top of parent, which may be empty.
func (h *Hub) commitFiles(login, message string, parent gitops.Hash, files map[string]string) gitops.Hash {
	var parents []gitops.Hash
	if parent != "" {
		parents = append(parents, parent)
	}
	h.git("read-tree", cmp.Or(string(parent), "--empty"))
	for _, path := range slices.Sorted(maps.Keys(files)) {
		blob := h.gitAs(login, files[path], "hash-object", "-w", "--stdin")
		h.git("update-index", "--add", "--cacheinfo", "100644", blob, path)
	}
	return h.commit(login, message, h.git("write-tree"), parents...)
}

// readRefs notices what has been pushed, and brings the pull requests up to date.
func (h *Hub) readRefs() {
	h.refs = map[string]gitops.Hash{}
	for line := range strings.Lines(h.git("for-each-ref", "--format=%(objectname) %(refname)")) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		h.refs[name] = gitops.Hash(hash)
	}
	for _, it := range h.items {
		if it.isOpenPull() {
			h.follow(it)
		}
	}
}

func (h *Hub) moveRef(ref string, to gitops.Hash) {
	h.git("update-ref", ref, string(to))
	h.readRefs()
}

func branchRef(name string) string { return "refs/heads/" + name }

// serveGit is git's smart HTTP.
func (h *Hub) serveGit(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	pushing := strings.HasSuffix(r.URL.String(), "git-receive-pack")
	switch {
	case r.PathValue("owner") != Owner && !h.settings.EditableForks:
		http.NotFound(w, r)
		return
	case h.settings.Private && password != Token:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		return
	case pushing && !h.mayWrite(h.settings.Login) && !isBot(h.settings.Login):
		http.Error(w, "Permission to "+Owner+"/"+Name+".git denied to "+h.settings.Login+".", http.StatusForbidden)
		return
	}
	env := append(h.environ(), "GIT_PROJECT_ROOT="+h.dir, "GIT_HTTP_EXPORT_ALL=1")
	if h.settings.Ruleset != nil || h.settings.Protection != nil {
		env = append(env, "HUB_PROTECTED="+branchRef(DefaultBranch))
	}
	if h.settings.NoWorkflowScope {
		env = append(env, "HUB_NO_WORKFLOWS=1")
	}
	owner := r.PathValue("owner")
	if owner != Owner {
		env = append(env, "GIT_NAMESPACE="+owner)
	}
	git, _ := exec.LookPath("git")
	backend := cgi.Handler{Path: git, Args: []string{"http-backend"}, Dir: h.dir, Root: gitRoot(owner), Env: env, Stderr: io.Discard}
	backend.ServeHTTP(w, r)
	if pushing {
		h.readRefs()
	}
}

// buffer reads a request whole, which CGI needs and which keeps a slow client
// from holding the lock.
func buffer(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return body, err
}
