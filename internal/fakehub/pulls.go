package fakehub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
)

// Pull is a pull request as the hub has it.
type Pull struct {
	Number              int
	Title, Body, Author string
	// Head and Base are names of branches.
	Head, Base string
	// Commit is the head's.
	Commit      gitops.Hash
	State       github.State
	Fork, Draft bool
	Queued      bool
	MergeCommit gitops.Hash
	MergedBy    string
	// Requested are the people whose review is awaited.
	Requested []string
	// Posts are all comments and reviews, oldest first.
	Posts []Post
}

// item is a pull request or, without a Head, an issue. They share their numbers.
type item struct {
	Pull
	// base is the base's tip now, and noted is the one that the API shows,
	// which follows only when the head moves.
	base, noted gitops.Hash
	conflicts   bool
	behind      bool
	// built is the last head that CI was asked about.
	built gitops.Hash
	// staleHead is shown for another staleReads reads.
	staleHead                  gitops.Hash
	staleReads, computingReads int
}

// forksPrefix holds people's forks, each in a git namespace.
const forksPrefix = "refs/namespaces"

func forkRef(login, branch string) string { return forksPrefix + "/" + login + "/" + branchRef(branch) }

func (it *item) isOpenPull() bool { return it.Head != "" && it.State == github.StateOpen }

func (it *item) headRef() string {
	if it.Fork {
		return forkRef(it.Author, it.Head)
	}
	return branchRef(it.Head)
}

func (it *item) view() Pull {
	pull := it.Pull
	pull.Requested, pull.Posts = slices.Clone(pull.Requested), slices.Clone(pull.Posts)
	return pull
}

func (h *Hub) find(number int) *item {
	if number < 1 || number > len(h.items) {
		return nil
	}
	return h.items[number-1]
}

func (h *Hub) add(pull Pull) *item {
	pull.Number, pull.State = len(h.items)+1, github.StateOpen
	h.items = append(h.items, &item{Pull: pull})
	h.readRefs()
	return h.find(pull.Number)
}

// whyNotOpen returns GitHub's reason to refuse a new pull request, or "".
func (h *Hub) whyNotOpen(pull Pull) string {
	head, base := h.refs[(&item{Pull: pull}).headRef()], h.refs[branchRef(pull.Base)]
	switch {
	case head == "" || base == "":
		return "head or base is invalid"
	case slices.ContainsFunc(h.items, func(it *item) bool {
		return it.isOpenPull() && it.headRef() == (&item{Pull: pull}).headRef() && it.Base == pull.Base
	}):
		return fmt.Sprintf("A pull request already exists for %s:%s.", Owner, pull.Head)
	case h.isAncestor(head, base):
		return fmt.Sprintf("No commits between %s and %s", pull.Base, pull.Head)
	}
	return ""
}

// follow does to an open pull request what GitHub does when its branches move.
func (h *Hub) follow(it *item) {
	head, base := h.refs[it.headRef()], h.refs[branchRef(it.Base)]
	switch {
	case head == it.Commit && base == it.base:
		return
	case head == "" || base == "":
		it.State, it.Queued = github.StateClosed, false
		return
	case head != it.Commit:
		h.git("update-ref", fmt.Sprintf("refs/pull/%d/head", it.Number), string(head))
		if it.Commit != "" {
			it.staleHead, it.staleReads = it.Commit, h.settings.StaleReads
		}
		it.Commit, it.noted, it.Queued = head, base, false
		h.agePosts(it)
	}
	_, clean := h.mergeTree(base, head)
	it.base = base
	it.conflicts = !clean
	it.behind = !h.isAncestor(base, head)
	it.computingReads = h.settings.ComputingReads
	if h.isAncestor(head, base) { // Somebody merged it with git, and pushed.
		it.State, it.MergeCommit, it.MergedBy, it.Queued = github.StateMerged, base, h.settings.Login, false
	}
}

// rules returns what guards the pull request's base.
func (h *Hub) rules(it *item) []*Rules {
	return slices.DeleteFunc([]*Rules{h.settings.Ruleset, h.settings.Protection}, func(r *Rules) bool {
		return r == nil || it.Base != DefaultBranch
	})
}

func (h *Hub) hasQueue(it *item) bool {
	return slices.ContainsFunc(h.rules(it), func(r *Rules) bool { return r.MergeQueue })
}

// decision is GraphQL's reviewDecision under the rules.
func (h *Hub) decision(it *item, rules *Rules) string {
	last := map[string]Post{}
	for _, post := range it.Posts {
		if post.Kind == github.KindReview && post.State != github.ReviewCommented && post.State != Unsubmitted && h.mayWrite(post.Author) {
			last[post.Author] = post
		}
	}
	approvals, onHead := 0, false
	for _, post := range last {
		switch post.State {
		case github.ReviewChangesRequested:
			return "CHANGES_REQUESTED"
		case github.ReviewApproved:
			approvals++
			onHead = onHead || post.Commit == it.Commit
		}
	}
	if approvals < rules.Approvals || rules.ApproveLastPush && !onHead {
		return "REVIEW_REQUIRED"
	}
	return "APPROVED"
}

// mergeableState is the field of that name.
func (h *Hub) mergeableState(it *item) string {
	switch {
	case it.conflicts:
		return "dirty"
	case it.Draft:
		return "draft"
	}
	unresolved := slices.ContainsFunc(it.Posts, func(post Post) bool { return post.beginsThread() && !post.Resolved })
	for _, rules := range h.rules(it) {
		switch {
		case rules.UpToDate && it.behind:
			return "behind"
		case !h.passed(it.Commit, rules.Checks), h.decision(it, rules) != "APPROVED", rules.ResolveThreads && unresolved:
			return "blocked"
		}
	}
	if slices.ContainsFunc(h.checks[it.Commit], func(r run) bool { return !h.passed(it.Commit, []string{r.Name}) }) {
		return "unstable"
	}
	return "clean"
}

// whyNotMerge returns GitHub's reason to refuse a merge, or "". An admin bypasses
// the rules.
func (h *Hub) whyNotMerge(it *item, login string) string {
	switch state := h.mergeableState(it); {
	case !it.isOpenPull() || state == "dirty" || state == "draft":
		return "Pull Request is not mergeable"
	case (state == "blocked" || state == "behind") && h.settings.Permissions[login] != Admin:
		return "Repository rule violations found"
	}
	return ""
}

// merge moves the base, and reports whether it could.
func (h *Hub) merge(it *item, login string, method github.MergeMethod) bool {
	tree, clean := h.mergeTree(it.base, it.Commit)
	var made gitops.Hash
	switch {
	case !clean:
		return false
	case method == github.MethodSquash:
		made = h.commit(it.Author, fmt.Sprintf("%s (#%d)", it.Title, it.Number), tree, it.base)
	case method == github.MethodRebase:
		if made, clean = h.rebase(it); !clean {
			return false
		}
	default:
		made = h.commit(login, fmt.Sprintf("Merge pull request #%d from %s/%s", it.Number, Owner, it.Head), tree, it.base, it.Commit)
	}
	it.State, it.MergeCommit, it.MergedBy, it.Queued = github.StateMerged, made, login, false
	h.moveRef(branchRef(it.Base), made)
	return true
}

func (h *Hub) rebase(it *item) (tip gitops.Hash, clean bool) {
	tip = it.base
	for id := range strings.FieldsSeq(h.git("rev-list", "--reverse", "--topo-order", "--no-merges", string(it.base+".."+it.Commit))) {
		// As a sibling of the commit, the tip has its parent for a merge base.
		sibling := h.commit(it.Author, "Rebase", string(tip)+"^{tree}", gitops.Hash(id+"^"))
		tree, clean := h.mergeTree(sibling, gitops.Hash(id))
		if !clean {
			return "", false
		}
		tip = h.commit(it.Author, h.git("log", "-1", "--format=%B", id), tree, tip)
	}
	return tip, true
}

// RunQueue empties the merge queue. If its checks are to pass, it merges what
// can still be merged; else it drops every pull request back out.
func (h *Hub) RunQueue(pass bool) {
	defer h.lock()()
	h.readRefs()
	for _, it := range h.items {
		if it.Queued && pass {
			h.merge(it, "github-merge-queue[bot]", cmp.Or(h.settings.MergeMethods...))
		}
		it.Queued = false
	}
}

// Pulls returns every pull request, oldest first.
func (h *Hub) Pulls() []Pull {
	defer h.lock()()
	h.readRefs()
	var pulls []Pull
	for _, it := range h.items {
		if it.Head != "" {
			pulls = append(pulls, it.view())
		}
	}
	return pulls
}

// Pull returns a pull request, or an issue as one without branches.
func (h *Hub) Pull(number int) (pull Pull) {
	h.act(number, func(it *item) { pull = it.view() })
	return pull
}

// Ref returns where a full ref is, or "".
func (h *Hub) Ref(ref gitops.Ref) gitops.Hash {
	defer h.lock()()
	h.readRefs()
	return h.refs[string(ref)]
}

// File returns a file of a commit without the space around it, or "".
func (h *Hub) File(commit gitops.Hash, path string) string {
	content, _ := h.try("", "", "cat-file", "blob", string(commit)+":"+path)
	return content
}
