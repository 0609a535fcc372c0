package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	rest "github.com/google/go-github/v60/github"

	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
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
		if err := awake.Sleep(ctx, 5*c.transport.interval<<attempt); err != nil {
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

const (
	// maxBody is the most characters in a body. GitHub refuses more than 65,536.
	maxBody  = 60_000
	maxTitle = 256

	// zeroWidthSpace breaks a word for programs, and not for readers.
	zeroWidthSpace = "\u200b"
)

var (
	closing = regexp.MustCompile(`(?i)(?:\b|_)(clo|fi|res)((?:se[sd]?|x(?:e[sd])?|olve[sd]?)[\s:*_\[]*` +
		`((?:[\w.-]+/[\w.-]+)?#\d+|GH-\d+|https?://[^\s/]+/[\w.-]+/[\w.-]+/(?:issues|pull)/\d+))`)
	mention = regexp.MustCompile(`(?i)(\B@|_@|&#0*64;|&#x0*40;|&commat;)([a-z\d&])`)
	command = regexp.MustCompile(`(?m)^([ \t]*/)([a-z][\w-]*(?:[ \t\r]|$))`)
	marker  = regexp.MustCompile(`^<!-- scrum:(\S+) -->`)
)

// Sanitize makes text safe to post: it closes no issue, mentions nobody, gives no
// bot a slash command, and holds no HTML comment and so no marker. It reads as
// before, since all that is added is zero-width spaces.
func Sanitize(text string) string {
	text = strings.ReplaceAll(text, "<!--", "<"+zeroWidthSpace+"!--")
	text = command.ReplaceAllString(text, "${1}"+zeroWidthSpace+"${2}")
	// One match can hide the start of the next, as in "@a@b" once it is broken.
	for mention.MatchString(text) || closing.MatchString(text) {
		text = mention.ReplaceAllString(text, "${1}"+zeroWidthSpace+"${2}")
		text = closing.ReplaceAllStringFunc(text, func(phrase string) string {
			at := closing.FindStringSubmatchIndex(phrase)[3]
			return phrase[:at] + zeroWidthSpace + phrase[at:]
		})
	}
	return text
}

// ClosesIssues returns the issues that GitHub would close when a commit with
// this message reached the default branch, as written: "#12", "owner/name#12"
// or a URL.
func ClosesIssues(message string) []string {
	return immutable.Map(closing.FindAllStringSubmatch(message, -1), func(match []string) string { return match[3] })
}

// asBody shortens text to maxBody characters, and says so at its end.
func asBody(body string) string { return text.Truncate(body, maxBody, "\n\n… (cut short)") }

// asTitle makes text into one line that GitHub accepts as a title.
func asTitle(title string) string {
	return text.Truncate(strings.Join(strings.Fields(title), " "), maxTitle, "…")
}

// mark puts the key's marker first, where no cut removes it, no open code
// fence shows it, and no quotation of the post has it.
func mark(key, body string) string {
	return asBody("<!-- scrum:" + url.QueryEscape(key) + " -->\n\n" + body)
}

// unmark returns the key that a body was posted with, or "", and the rest of it.
func unmark(body string) (key, rest string) {
	match := marker.FindStringSubmatch(body)
	if match == nil {
		return "", body
	}
	key, err := url.QueryUnescape(match[1])
	if err != nil {
		return "", body
	}
	return key, strings.TrimLeft(body[len(match[0]):], "\r\n")
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
