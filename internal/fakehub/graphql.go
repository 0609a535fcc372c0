package fakehub

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
)

// operation is a GraphQL request. The hub knows each by its name, and does not
// read its fields.
type operation struct {
	Query     string
	Variables struct {
		Number    int
		After, ID string
		Head      gitops.Hash
	}
}

func parseOperation(body []byte) (op operation) {
	_ = json.Unmarshal(body, &op) // One that cannot be read has no name, and is refused for that.
	return op
}

var operationName = regexp.MustCompile(`^\w+ \w+`)

func (op operation) name() string { return operationName.FindString(op.Query) }

func graphData(data object) answer { return ok(object{"data": data}) }

func graphError(kind, message string) answer {
	return ok(object{"errors": []object{{"type": kind, "message": message}}})
}

var noSuchNode = graphError("NOT_FOUND", "Could not resolve to a node")

func (h *Hub) graphQL(c call) answer {
	op := parseOperation(c.raw)
	it := h.find(op.Variables.Number)
	if i := slices.IndexFunc(h.items, func(it *item) bool { return it.node() == op.Variables.ID }); i >= 0 {
		it = h.items[i]
	}
	switch name := op.name(); {
	case name == "query Viewer":
		return graphData(object{"viewer": object{"login": h.settings.Login}})
	case name == "mutation Resolve":
		return h.resolveThread(op.Variables.ID)
	case it == nil:
		return noSuchNode
	case name == "query PullState":
		return graphData(object{"repository": object{"pullRequest": h.pullState(it, op.Variables.After)}})
	case name == "mutation Enqueue":
		return h.enqueue(it, op.Variables.Head)
	}
	h.fail("the operation %q is not served", op.name())
	return noSuchNode
}

func (p Post) thread() string { return fmt.Sprint("T_", p.ID) }

func (h *Hub) pullState(it *item, after string) object {
	threads := []object{}
	for _, post := range h.visible(it, github.KindInline) {
		if post.beginsThread() {
			threads = append(threads, object{
				"id": post.thread(), "isResolved": post.Resolved, "isOutdated": post.Outdated, "comments": object{"nodes": []object{{"id": post.node()}}},
			})
		}
	}
	from, _ := strconv.Atoi(after)
	to := min(from+100, len(threads))
	state := object{
		"reviewDecision": nil, "isMergeQueueEnabled": h.hasQueue(it), "isInMergeQueue": it.Queued,
		"reviewThreads": object{"nodes": threads[min(from, to):to], "pageInfo": object{"hasNextPage": to < len(threads), "endCursor": strconv.Itoa(to)}},
	}
	if rules := h.settings.Protection; rules != nil && rules.Approvals > 0 && it.Base == DefaultBranch {
		state["reviewDecision"] = h.decision(it, rules)
	}
	return state
}

func (h *Hub) resolveThread(id string) answer {
	for _, it := range h.items {
		if i := slices.IndexFunc(it.Posts, func(post Post) bool { return post.beginsThread() && post.thread() == id }); i >= 0 {
			it.Posts[i].Resolved = true
			return graphData(object{"resolveReviewThread": object{}})
		}
	}
	return noSuchNode
}

func (h *Hub) enqueue(it *item, head gitops.Hash) answer {
	h.readRefs()
	switch reason := h.whyNotMerge(it, ""); {
	case head != it.Commit:
		return graphError("UNPROCESSABLE", "Pull request head is not the expected one")
	case !h.hasQueue(it):
		return graphError("UNPROCESSABLE", "No merge queue is enabled for this branch")
	case reason != "":
		return graphError("UNPROCESSABLE", reason)
	}
	it.Queued = true
	return graphData(object{"enqueuePullRequest": object{}})
}
