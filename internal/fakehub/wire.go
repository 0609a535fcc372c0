package fakehub

import (
	"fmt"
	"hash/crc32"
	"maps"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// object is JSON on its way out. GitHub's schemas require some hundreds of
// fields that nobody reads, and structs for them would dwarf the hub.
type object map[string]any

// with gives one value to all the names, which are separated by spaces.
func (o object) with(value any, names string) object {
	for name := range strings.FieldsSeq(names) {
		o[name] = value
	}
	return o
}

func (o object) and(more object) object {
	maps.Copy(o, more)
	return o
}

var epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

func (h *Hub) user(login string) object {
	kind := "User"
	if isBot(login) {
		kind = "Bot"
	}
	return object{"login": login, "id": crc32.ChecksumIEEE([]byte(login)), "type": kind, "site_admin": false}.with("", "node_id gravatar_id").
		with(h.site, `url avatar_url events_url followers_url following_url gists_url html_url organizations_url
			received_events_url repos_url starred_url subscriptions_url`)
}

func (h *Hub) repository(owner string) object {
	return object{
		"id": crc32.ChecksumIEEE([]byte(owner)), "node_id": "", "name": Name, "full_name": owner + "/" + Name, "owner": h.user(owner),
		"default_branch": DefaultBranch, "private": h.settings.Private, "fork": owner != Owner, "clone_url": h.site + gitRoot(owner),
	}.with(nil, "description homepage language license mirror_url").with(epoch, "created_at updated_at pushed_at").
		with(false, "archived disabled has_discussions has_downloads has_issues has_pages has_projects has_wiki").
		with(0, "forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count watchers watchers_count").
		with(h.site, `url archive_url assignees_url blobs_url branches_url collaborators_url comments_url commits_url compare_url
			contents_url contributors_url deployments_url downloads_url events_url forks_url git_commits_url git_refs_url git_tags_url git_url
			hooks_url html_url issue_comment_url issue_events_url issues_url keys_url labels_url languages_url merges_url milestones_url
			notifications_url pulls_url releases_url ssh_url stargazers_url statuses_url subscribers_url subscription_url svn_url tags_url
			teams_url trees_url`)
}

func (it *item) wireState() string {
	if it.State == github.StateOpen {
		return "open"
	}
	return "closed"
}

func (it *item) headOwner() string {
	if it.Fork {
		return it.Author
	}
	return Owner
}

func (it *item) label() string { return it.headOwner() + ":" + it.Head }
func (it *item) node() string  { return fmt.Sprint("PR_", it.Number) }

func (h *Hub) wireItem(it *item, segment string) object {
	return object{
		"id": it.Number, "node_id": it.node(), "number": it.Number, "state": it.wireState(), "title": it.Title, "body": it.Body,
		"user": h.user(it.Author), "author_association": "MEMBER", "locked": false, "labels": []object{},
	}.with(nil, "assignee milestone closed_at").with(epoch, "created_at updated_at").
		with(fmt.Sprintf("%s/%s/%d", h.web(), segment, it.Number), "url html_url comments_url")
}

// briefPull is a pull request as lists have it.
func (h *Hub) briefPull(it *item) object {
	side := func(owner, branch string, commit gitops.Hash) object {
		return object{"label": owner + ":" + branch, "ref": branch, "sha": commit, "repo": h.repository(owner), "user": h.user(owner)}
	}
	head := it.Commit
	if it.staleReads > 0 {
		head = it.staleHead
	}
	requested := immutable.OrEmpty(immutable.Map(it.Requested, h.user))
	pull := h.wireItem(it, "pull").and(object{
		"head": side(it.headOwner(), it.Head, head), "base": side(Owner, it.Base, it.noted), "draft": it.Draft, "requested_reviewers": requested,
		"merge_commit_sha": strings.Repeat("f", 40), // It represents the test merge.
		"_links":           object{}.with(object{"href": h.site}, "self html issue comments commits statuses review_comment review_comments"),
	}).with(nil, "merged_at auto_merge").with(h.site, "commits_url diff_url issue_url patch_url review_comment_url review_comments_url statuses_url")
	if it.State == github.StateMerged {
		pull["merged_at"], pull["merge_commit_sha"] = epoch, it.MergeCommit
	}
	return pull
}

func (h *Hub) fullPull(it *item) object {
	pull := h.briefPull(it).and(object{"merged": it.State == github.StateMerged, "maintainer_can_modify": it.Fork && h.settings.EditableForks, "mergeable_state": "unknown"}).
		with(nil, "mergeable merged_by").with(0, "additions deletions changed_files commits comments review_comments")
	switch {
	case it.State == github.StateMerged:
		pull["merged_by"] = h.user(it.MergedBy)
	case it.State == github.StateOpen && it.computingReads == 0:
		pull["mergeable"], pull["mergeable_state"] = !it.conflicts, h.mergeableState(it)
	}
	return pull
}

func (p Post) node() string { return fmt.Sprint("C_", p.ID) }

// wirePost marks everyone as a member, since that field is not a permission.
func (h *Hub) wirePost(it *item, post Post) object {
	wire := object{"id": post.ID, "node_id": post.node(), "user": h.user(post.Author), "body": post.Body, "author_association": "MEMBER"}.
		with(fmt.Sprintf("%s/pull/%d#%d", h.web(), it.Number, post.ID), "html_url")
	links := object{}.with(object{"href": h.site}, "self html pull_request")
	switch post.Kind {
	case github.KindReview:
		wire.and(object{"state": post.State, "commit_id": post.Commit, "pull_request_url": h.site, "_links": links})
		if post.State != Unsubmitted {
			wire["submitted_at"] = post.at()
		}
		return wire
	case github.KindInline:
		wire.and(object{"path": post.Path, "original_line": post.Line, "pull_request_review_id": post.Review, "diff_hunk": "", "pull_request_url": h.site, "_links": links}).
			with(post.Commit, "commit_id original_commit_id")
		if !post.Outdated {
			wire["line"] = post.Line
		}
		if post.ReplyTo != 0 {
			wire["in_reply_to_id"] = post.ReplyTo
		}
	default:
		wire["issue_url"] = h.site
	}
	return wire.with(h.site, "url").with(post.at(), "created_at updated_at")
}
