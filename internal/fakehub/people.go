package fakehub

import (
	"cmp"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
)

// Person acts on the hub's web pages and with git, and spends none of the token's quota.
type Person struct {
	hub   *Hub
	login string
}

// As returns the person with that login. One that ends in "[bot]" is a bot.
func (h *Hub) As(login string) Person { return Person{hub: h, login: login} }

// act runs one step of the script on a pull request or an issue.
func (h *Hub) act(number int, step func(*item)) {
	defer h.runCI()
	defer h.lock()()
	h.readRefs()
	it := h.find(number)
	if it == nil {
		h.fail("there is no #%d", number)
		return
	}
	step(it)
}

func (h *Hub) actOnPost(number int, id int64, step func(*item, *Post)) {
	h.act(number, func(it *item) {
		post := it.post(id)
		if post == nil {
			h.fail("#%d has no post %d", number, id)
			return
		}
		step(it, post)
	})
}

// Comment adds to the conversation, and returns the comment's id.
func (p Person) Comment(number int, body string) (id int64) {
	p.hub.act(number, func(it *item) { id = p.hub.post(it, Post{Kind: github.KindComment, Author: p.login, Body: body}).ID })
	return id
}

// Review reviews the head, and returns the review's id.
func (p Person) Review(number int, state github.ReviewState, body string, notes ...github.Note) (id int64) {
	p.hub.act(number, func(it *item) { id = p.hub.review(it, p.login, state, body, notes...).ID })
	return id
}

// Inline begins a thread on a line, and returns the comment's id.
func (p Person) Inline(number int, path string, line int, body string) int64 {
	// A review's comments take the ids that follow its own.
	return p.Review(number, github.ReviewCommented, "", github.Note{Path: path, Line: line, Body: body}) + 1
}

// Reply answers in the thread that root began, and returns the comment's id.
func (p Person) Reply(number int, root int64, body string) (id int64) {
	p.hub.actOnPost(number, root, func(it *item, post *Post) { id = p.hub.reply(it, p.login, *post, body).ID })
	return id
}

// Edit replaces the body of a post.
func (p Person) Edit(number int, id int64, body string) {
	p.hub.actOnPost(number, id, func(_ *item, post *Post) { post.Body = body })
}

// Dismiss dismisses a review.
func (p Person) Dismiss(number int, review int64) {
	p.hub.actOnPost(number, review, func(_ *item, post *Post) { post.State = github.ReviewDismissed })
}

// Resolve resolves the thread that root began.
func (p Person) Resolve(number int, root int64) {
	p.hub.actOnPost(number, root, func(_ *item, post *Post) { post.Resolved = true })
}

// Push commits files, by path, on top of a branch, whatever its rules. A new
// branch starts from the default one.
func (p Person) Push(branch, message string, files map[string]string) gitops.Hash {
	return p.push(branchRef(branch), message, files)
}

// PushFork is Push to the person's own fork.
func (p Person) PushFork(branch, message string, files map[string]string) gitops.Hash {
	return p.push(forkRef(p.login, branch), message, files)
}

func (p Person) push(ref, message string, files map[string]string) gitops.Hash {
	h := p.hub
	defer h.runCI()
	defer h.lock()()
	h.readRefs()
	commit := h.commitFiles(p.login, message, cmp.Or(h.refs[ref], h.refs[branchRef(DefaultBranch)]), files)
	h.moveRef(ref, commit)
	return commit
}

// OpenPull opens a pull request with the Title, Body, Head, Base, Draft and
// Fork given, and returns its number. The base defaults to DefaultBranch.
func (p Person) OpenPull(pull Pull) int {
	h := p.hub
	defer h.runCI()
	defer h.lock()()
	h.readRefs()
	pull.Author, pull.Base = p.login, cmp.Or(pull.Base, DefaultBranch)
	if reason := h.whyNotOpen(pull); reason != "" {
		h.fail("open a pull request from %s: %s", pull.Head, reason)
		return 0
	}
	return h.add(pull).Number
}

// OpenIssue opens an issue, and returns its number.
func (p Person) OpenIssue(title, body string) int {
	defer p.hub.lock()()
	return p.hub.add(Pull{Title: title, Body: body, Author: p.login}).Number
}

// Merge merges as on the web page. Only an admin bypasses the rules.
func (p Person) Merge(number int, method github.MergeMethod) (commit gitops.Hash) {
	p.hub.act(number, func(it *item) {
		if reason := p.hub.whyNotMerge(it, p.login); reason != "" || !p.hub.merge(it, p.login, method) {
			p.hub.fail("merge #%d: %s", number, cmp.Or(reason, "it cannot be rebased"))
		}
		commit = it.MergeCommit
	})
	return commit
}

// Close closes a pull request or an issue without merging.
func (p Person) Close(number int) {
	p.hub.act(number, func(it *item) { it.State, it.Queued = github.StateClosed, false })
}

// Retarget gives a pull request another base.
func (p Person) Retarget(number int, base string) {
	p.hub.act(number, func(it *item) { it.Base = base })
}

// Reopen opens a pull request that was closed without a merge.
func (p Person) Reopen(number int) {
	p.hub.act(number, func(it *item) { it.State = github.StateOpen })
}

// By returns the posts of one author, without the empty reviews that hold replies.
func (p Pull) By(login string) []Post {
	return slices.DeleteFunc(slices.Clone(p.Posts), func(post Post) bool {
		return post.Author != login || post.Body == "" && post.State == github.ReviewCommented
	})
}
