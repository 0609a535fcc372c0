package fakehub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/immutable"
)

func (h *Hub) getUser(call) answer {
	if isBot(h.settings.Login) {
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
	return ok(h.user(h.settings.Login).and(object{"user_view_type": "public"}).with(nil, "bio blog company email hireable location name").
		with(0, "followers following public_gists public_repos").with(epoch, "created_at updated_at"))
}

func (h *Hub) getRepository(call) answer {
	allows := func(method github.MergeMethod) bool { return slices.Contains(h.settings.MergeMethods, method) }
	return ok(h.repository(Owner).and(object{
		"permissions":        object{"pull": true, "push": h.mayWrite(h.settings.Login), "admin": h.settings.Permissions[h.settings.Login] == Admin},
		"allow_merge_commit": allows(github.MethodMerge), "allow_squash_merge": allows(github.MethodSquash), "allow_rebase_merge": allows(github.MethodRebase),
	}))
}

func (h *Hub) getPermission(c call) answer {
	login := c.PathValue("username")
	if isBot(login) {
		return refuse(http.StatusNotFound, login+" is not a user")
	}
	permission := cmp.Or(h.settings.Permissions[login], Read)
	return ok(object{"user": h.user(login).with(permission, "role_name")}.with(permission, "permission role_name"))
}

func (h *Hub) getBranch(c call) answer {
	name := c.PathValue("branch")
	tip := h.refs[branchRef(name)]
	if tip == "" {
		return refuse(http.StatusNotFound, "Branch not found")
	}
	protected := h.settings.Protection != nil && name == DefaultBranch
	contexts, checks := []string{}, []object{}
	if protected {
		for _, check := range h.settings.Protection.Checks {
			contexts, checks = append(contexts, check), append(checks, object{"context": check, "app_id": nil})
		}
	}
	content := object{"message": "", "comment_count": 0, "url": h.site, "tree": object{"sha": "", "url": h.site}}.with(nil, "author committer")
	return ok(object{
		"name": name, "protected": protected, "protection_url": h.site, "_links": object{}.with(h.site, "html self"),
		"protection": object{"enabled": protected, "required_status_checks": object{"contexts": contexts, "checks": checks}},
		"commit":     object{"sha": tip, "node_id": "", "commit": content, "parents": []object{}}.with(h.site, "url html_url comments_url").with(h.user(Owner), "author committer"),
	})
}

func (h *Hub) listRules(c call) answer {
	rules := h.settings.Ruleset
	switch {
	case h.settings.FreePlan:
		return refuse(http.StatusForbidden, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
	case rules == nil || c.PathValue("branch") != DefaultBranch:
		return ok([]object{})
	}
	checks := []object{}
	for _, check := range rules.Checks {
		checks = append(checks, object{"context": check})
	}
	reviews := object{
		"required_approving_review_count": rules.Approvals, "dismiss_stale_reviews_on_push": rules.DismissStale, "require_code_owner_review": false,
		"require_last_push_approval": rules.ApproveLastPush, "required_review_thread_resolution": rules.ResolveThreads,
	}
	if rules.MergeMethods != nil {
		reviews["allowed_merge_methods"] = rules.MergeMethods
	}
	all := []object{
		{"type": "pull_request", "parameters": reviews},
		{"type": "required_status_checks", "parameters": object{"required_status_checks": checks, "strict_required_status_checks_policy": rules.UpToDate}},
	}
	if rules.MergeQueue {
		all = append(all, object{"type": "merge_queue", "parameters": object{"grouping_strategy": "ALLGREEN", "merge_method": "MERGE"}.
			with(5, "check_response_timeout_minutes max_entries_to_build max_entries_to_merge min_entries_to_merge min_entries_to_merge_wait_minutes")})
	}
	return ok(page(c, all))
}

func (h *Hub) listPulls(c call) answer {
	h.readRefs()
	state, head := cmp.Or(c.URL.Query().Get("state"), "open"), c.URL.Query().Get("head")
	var pulls []object
	for _, it := range slices.Backward(h.items) {
		// A filter without an owner is ignored.
		if it.Head != "" && (state == "all" || state == it.wireState()) && (!strings.Contains(head, ":") || head == it.label()) {
			pulls = append(pulls, h.briefPull(it))
		}
	}
	return ok(page(c, pulls))
}

func (h *Hub) createPull(c call) answer {
	h.readRefs()
	pull := Pull{Title: c.in.Title, Body: c.in.Body, Head: c.in.Head, Base: c.in.Base, Author: h.settings.Login}
	if reason := h.whyNotOpen(pull); reason != "" {
		return invalid(object{"resource": "PullRequest", "code": "custom", "message": reason})
	}
	return created(h.fullPull(h.add(pull)))
}

func (h *Hub) getPull(c call) answer {
	h.readRefs()
	it := c.item
	pull := h.fullPull(it)
	it.staleReads, it.computingReads = max(it.staleReads-1, 0), max(it.computingReads-1, 0)
	return ok(pull)
}

func (h *Hub) editPull(c call) answer {
	c.item.Title = cmp.Or(c.in.Title, c.item.Title)
	c.item.Body = cmp.Or(c.in.Body, c.item.Body)
	c.item.Base = cmp.Or(c.in.Base, c.item.Base)
	if c.in.State == github.StateClosed && c.item.isOpenPull() {
		c.item.State, c.item.Queued = github.StateClosed, false
	}
	return ok(h.fullPull(c.item))
}

func (h *Hub) mergePull(c call) answer {
	h.readRefs()
	it := c.item
	login := h.settings.Login
	method := cmp.Or(c.in.Method, github.MethodMerge)
	forbids := func(r *Rules) bool { return r.MergeMethods != nil && !slices.Contains(r.MergeMethods, method) }
	switch reason := h.whyNotMerge(it, login); {
	case !h.mayWrite(login) && !isBot(login):
		return notFound
	case c.in.SHA != "" && c.in.SHA != it.Commit:
		return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case reason != "":
		return refuse(http.StatusMethodNotAllowed, reason)
	case h.hasQueue(it):
		return refuse(http.StatusMethodNotAllowed, "Changes must be made through the merge queue")
	case !slices.Contains(h.settings.MergeMethods, method) || slices.ContainsFunc(h.rules(it), forbids):
		return refuse(http.StatusMethodNotAllowed, fmt.Sprintf("The %s method is not allowed on this repository.", method))
	case !h.merge(it, login, method):
		return refuse(http.StatusMethodNotAllowed, "This branch can't be rebased")
	}
	return ok(object{"merged": true, "sha": it.MergeCommit, "message": "Pull Request successfully merged"})
}

func (h *Hub) listFiles(c call) answer {
	var files []object
	for _, path := range h.changedFiles(c.item) {
		files = append(files, object{"filename": path, "patch": h.patch(c.item, path), "status": "changed", "sha": nil}.
			with(0, "additions deletions changes").with(h.site, "blob_url contents_url raw_url"))
	}
	return ok(page(c, files))
}

func (h *Hub) requestReviewers(c call) answer {
	it := c.item
	if slices.ContainsFunc(c.in.Reviewers, func(login string) bool { return login == it.Author || h.settings.Permissions[login] == "" }) {
		return refuse(http.StatusUnprocessableEntity, "Reviews may only be requested from collaborators other than the author.")
	}
	it.Requested = slices.Compact(slices.Sorted(slices.Values(append(it.Requested, c.in.Reviewers...))))
	return created(h.briefPull(it))
}

func listPosts(kind github.Kind) func(*Hub, call) answer {
	return func(h *Hub, c call) answer {
		posts := immutable.Map(h.visible(c.item, kind), func(post Post) object { return h.wirePost(c.item, post) })
		return ok(page(c, posts))
	}
}

func (h *Hub) createComment(c call) answer {
	return created(h.wirePost(c.item, h.post(c.item, Post{Kind: github.KindComment, Author: h.settings.Login, Body: c.in.Body})))
}

func (h *Hub) createReply(c call) answer {
	id, _ := strconv.ParseInt(c.PathValue("comment_id"), 10, 64)
	root := c.item.post(id)
	if root == nil || !root.beginsThread() {
		return notFound
	}
	return created(h.wirePost(c.item, h.reply(c.item, h.settings.Login, *root, c.in.Body)))
}

func (h *Hub) createReview(c call) answer {
	it, login := c.item, h.settings.Login
	state := map[string]github.ReviewState{
		"": Unsubmitted, "COMMENT": github.ReviewCommented, "APPROVE": github.ReviewApproved, "REQUEST_CHANGES": github.ReviewChangesRequested,
	}[c.in.Event]
	switch {
	case login == it.Author && (state == github.ReviewApproved || state == github.ReviewChangesRequested):
		return invalid("Can not approve or request changes on your own pull request")
	case slices.ContainsFunc(it.Posts, func(post Post) bool { return post.Author == login && post.State == Unsubmitted }):
		return invalid("User can only have one pending review per pull request")
	case slices.ContainsFunc(c.in.Comments, func(note github.Note) bool { return !h.shows(it, note.Path, note.Line) }):
		return invalid("Line could not be resolved")
	}
	review := it.post(h.review(it, login, state, c.in.Body, c.in.Comments...).ID)
	review.Commit = cmp.Or(c.in.Commit, it.Commit)
	return ok(h.wirePost(it, *review))
}

func (h *Hub) getIssue(c call) answer {
	issue := h.wireItem(c.item, "issues").and(object{"comments": 0}).with(h.site, "events_url labels_url repository_url")
	if c.item.Head != "" {
		issue["pull_request"] = object{}.with(h.site, "url html_url diff_url patch_url")
	}
	return ok(issue)
}
