package github

import (
	"context"
	"errors"
	"net/http"

	rest "github.com/google/go-github/v60/github"
)

// Posted is something that is on GitHub, whether this call or an earlier one put it there.
type Posted struct {
	ID  int64
	URL string
}

const postAttempts = 3

// once returns what find finds, and calls create only when that is nil. A create
// whose reply was lost may have worked, so find runs again after it.
func once[T comparable](ctx context.Context, c *Client, key string, find, create func() (T, error)) (T, error) {
	var none T
	if key == "" {
		return none, errors.New("a post needs a key")
	}
	c.posting.Lock()
	defer c.posting.Unlock()
	var lost error
	for attempt := 0; ; attempt++ {
		if found, err := find(); err != nil || found != none {
			return found, err
		}
		if attempt == postAttempts {
			return none, lost
		}
		var made T
		if made, lost = create(); !errors.Is(lost, ErrUnavailable) {
			return made, lost
		}
		// GitHub may still be at work on it, and its lists lag.
		if err := sleep(ctx, 5*c.transport.interval<<attempt); err != nil {
			return none, err
		}
	}
}

// postable is a comment, a review or a pull request.
type postable interface {
	GetID() int64
	GetHTMLURL() string
	GetBody() string
	GetUser() *rest.User
}

func (c *Client) postedWith(ctx context.Context, key string, item postable) (bool, error) {
	if has, _ := unmark(item.GetBody()); has != key {
		return false, nil
	}
	author, err := c.author(ctx, item.GetUser(), authors{})
	return c.trustsMarkerFrom(author), err
}

// post calls create unless the list at path has a post of ours with the key.
func post[T interface {
	comparable
	postable
}](ctx context.Context, c *Client, path, key string, create func() (T, error)) (Posted, error) {
	find := func() (none T, err error) {
		items, err := list[T](ctx, c, path)
		for _, item := range items {
			if ours, err := c.postedWith(ctx, key, item); ours || err != nil {
				return item, err
			}
		}
		return none, err
	}
	item, err := once(ctx, c, key, find, create)
	if err != nil {
		return Posted{}, err
	}
	return Posted{ID: item.GetID(), URL: item.GetHTMLURL()}, nil
}

// Comment adds to the conversation of a pull request or an issue, once per key.
func (c *Client) Comment(ctx context.Context, number int, key, body string) (Posted, error) {
	posted, err := post(ctx, c, c.path("issues/%d/comments", number), key, func() (*rest.IssueComment, error) {
		made, _, err := c.api.Issues.CreateComment(ctx, c.Repo.Owner, c.Repo.Name, number, &rest.IssueComment{Body: new(mark(key, body))})
		return made, err
	})
	return posted, c.failed(err, "comment on #%d", number)
}

// Reply answers in the thread that root began, which is [Feedback.Root], once
// per key. It returns ErrNotFound if that comment was deleted.
func (c *Client) Reply(ctx context.Context, number int, root int64, key, body string) (Posted, error) {
	posted, err := post(ctx, c, c.path("pulls/%d/comments", number), key, func() (made *rest.PullRequestComment, err error) {
		request := &rest.PullRequestComment{Body: new(mark(key, body))}
		_, err = c.call(ctx, http.MethodPost, c.path("pulls/%d/comments/%d/replies", number, root), request, &made)
		return made, err
	})
	return posted, c.failed(err, "reply to comment %d on #%d", root, number)
}

// Resolve marks a thread as resolved. It is not an error if it already is.
func (c *Client) Resolve(ctx context.Context, id ThreadID) error {
	defer c.details.Clear() // REST shows no sign of this change.
	return c.failed(c.graph(ctx, resolveMutation, variables{ID: string(id)}, nil), "resolve a review thread")
}
