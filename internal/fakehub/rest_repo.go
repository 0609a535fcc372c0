package fakehub

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/scrum-cli/scrum/gitops/github"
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
