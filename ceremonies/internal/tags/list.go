package tags

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Tag is a close tag. Its Commit is empty if it points at none.
type Tag struct {
	Name   string
	Sprint sprints.ID
	Commit gitops.Hash
}

// List returns the close tags, oldest sprint first, and each sprint's in the order of its closes.
func List(ctx context.Context, repo *gitops.Repository) ([]Tag, error) {
	refs, err := repo.Refs(ctx, string(gitops.TagRef("")))
	var tags []Tag
	for ref := range refs {
		name := strings.TrimPrefix(string(ref), string(gitops.TagRef("")))
		if id, ok := SprintOf(ctx, repo, name); ok {
			commit, _ := repo.Resolve(ctx, string(ref))
			tags = append(tags, Tag{Name: name, Sprint: id, Commit: commit})
		}
	}
	slices.SortFunc(tags, func(a, b Tag) int {
		return cmp.Or(a.Sprint.Compare(b.Sprint), cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return tags, err
}

var sprintTrailer = regexp.MustCompile(`(?m)^Scrum-Sprint: ([a-z0-9-]+)$`)

// SprintOf returns the sprint that a close tag is for. Where the user chose its
// name, only the tag's message tells: a plain clone need not have the setting.
func SprintOf(ctx context.Context, repo *gitops.Repository, name string) (_ sprints.ID, ok bool) {
	if id, ok := sprints.ParseTag(name); ok || !strings.Contains(name, "sprint-") {
		return id, ok
	}
	tag, _ := repo.ReadTag(ctx, name)
	if match := sprintTrailer.FindStringSubmatch(tag.Message); match != nil {
		return sprints.ID(match[1]), true
	}
	return "", false
}

// TaggedCommits returns the commit at each sprint's latest close tag, and reads no manifest.
func TaggedCommits(ctx context.Context, repo *gitops.Repository) (Commits, error) {
	tags, err := List(ctx, repo)
	commits := Commits{}
	for _, tag := range tags {
		if tag.Commit != "" {
			commits[tag.Sprint] = tag.Commit
		}
	}
	return commits, err
}

// ProductCommit returns the last commit on a sprint's branch for its close commit,
// and any other commit as it is. A sprint that starts there takes no record along.
func ProductCommit(ctx context.Context, repo *gitops.Repository, commit gitops.Hash) (gitops.Hash, error) {
	read, err := repo.ReadCommit(ctx, commit)
	name, isClose := strings.CutPrefix(read.Subject(), "Close ")
	if err != nil || !isClose || strings.ContainsAny(name, " /.") {
		return commit, err
	}
	closed, err := At(ctx, repo, Commits{sprints.ID(name): commit})
	if err != nil || len(closed) == 0 || len(read.Parents) == 0 || read.Parents[0] != closed[0].Parent {
		return commit, err
	}
	return closed[0].LastOnBranch(commit), nil
}

// Named returns the close tag that the user named, if this clone has it.
func Named(ctx context.Context, repo *gitops.Repository, name string) (_ Tag, ok bool) {
	name = strings.TrimPrefix(name, string(gitops.TagRef("")))
	id, ok := SprintOf(ctx, repo, name)
	if !ok {
		return Tag{}, false
	}
	commit, err := repo.Resolve(ctx, string(gitops.TagRef(name)))
	return Tag{Name: name, Sprint: id, Commit: commit}, err == nil
}

// RequireFree refuses the name of a close tag that git could not create beside the tags that exist.
func RequireFree(ctx context.Context, repo *gitops.Repository, name string) error {
	taken, err := inTheWay(ctx, repo, name)
	if err != nil || taken == "" {
		return err
	}
	return sprints.Refuse("the tag %s is in the way of the close tag %s: rename it, or set `tag` in %s to another name", taken, name, config.Path)
}

// inTheWay returns a tag that has the name, or that needs it as a directory or the other way round.
func inTheWay(ctx context.Context, repo *gitops.Repository, name string) (string, error) {
	refs, err := repo.Refs(ctx, string(gitops.TagRef("")))
	if err != nil {
		return "", fmt.Errorf("list the tags: %w", err)
	}
	own := string(gitops.TagRef(name)) + "/"
	for ref := range refs {
		if other := string(ref) + "/"; strings.HasPrefix(own, other) || strings.HasPrefix(other, own) {
			return strings.TrimPrefix(string(ref), string(gitops.TagRef(""))), nil
		}
	}
	return "", nil
}
