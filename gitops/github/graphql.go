package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
)

// GraphQL serves only what REST cannot: it has no ETags, so each call costs quota.
const (
	viewerQuery = `query Viewer { viewer { login } }`
	stateQuery  = `query PullState($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewDecision isMergeQueueEnabled isInMergeQueue
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved isOutdated comments(first: 1) { nodes { id } } }
    }
  } }
}`
	resolveMutation = `mutation Resolve($id: ID!) { resolveReviewThread(input: {threadId: $id}) { clientMutationId } }`
	enqueueMutation = `mutation Enqueue($id: ID!, $head: GitObjectID!) { enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId } }`
)

type variables struct {
	Owner  string      `json:"owner,omitempty"`
	Name   string      `json:"name,omitempty"`
	Number int         `json:"number,omitempty"`
	After  string      `json:"after,omitempty"`
	ID     string      `json:"id,omitempty"`
	Head   gitops.Hash `json:"head,omitempty"`
}

type graphReply struct {
	Data   any
	Errors []graphError
}

type graphError struct {
	Type    string
	Message string
}

// asAPIError gives an error, which came with a 200, the status that REST would have.
func (e graphError) asAPIError() error {
	switch e.Type {
	case "NOT_FOUND":
		return &apiError{status: http.StatusNotFound, message: e.Message}
	case "FORBIDDEN", "INSUFFICIENT_SCOPES":
		return &apiError{status: http.StatusForbidden, message: e.Message}
	}
	if strings.HasPrefix(e.Message, "Something went wrong") {
		return fmt.Errorf("%w (%s)", ErrUnavailable, e.Message)
	}
	return &apiError{status: http.StatusUnprocessableEntity, message: e.Message}
}

// graph runs one operation, and decodes its data into data unless that is nil.
func (c *Client) graph(ctx context.Context, operation string, vars variables, data any) error {
	if strings.HasPrefix(operation, "query") {
		ctx = context.WithValue(ctx, readOnly{}, true)
	}
	request := struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{operation, vars}
	answer := graphReply{Data: data}
	// This is /graphql beside a root of /, and /api/graphql beside /api/v3/.
	if _, err := c.call(ctx, http.MethodPost, "../graphql", request, &answer); err != nil {
		return err
	}
	if len(answer.Errors) > 0 {
		return answer.Errors[0].asAPIError()
	}
	return nil
}

// pullState is what only GraphQL knows of a pull request.
type pullState struct {
	ReviewDecision      string
	IsMergeQueueEnabled bool
	IsInMergeQueue      bool
	ReviewThreads       struct {
		PageInfo struct {
			HasNextPage bool
			EndCursor   string
		}
		Nodes []thread
	}
}

type thread struct {
	ID         ThreadID
	IsResolved bool
	IsOutdated bool
	// Comments holds the first alone, by the id that REST calls node_id.
	Comments struct{ Nodes []struct{ ID string } }
}

func (c *Client) pullState(ctx context.Context, number int) (pullState, error) {
	vars := variables{Owner: c.Repo.Owner, Name: c.Repo.Name, Number: number}
	var threads []thread
	for {
		var data struct {
			Repository struct{ PullRequest pullState }
		}
		if err := c.graph(ctx, stateQuery, vars, &data); err != nil {
			return pullState{}, c.failed(err, "read the review threads of #%d", number)
		}
		state := data.Repository.PullRequest
		threads = append(threads, state.ReviewThreads.Nodes...)
		if !state.ReviewThreads.PageInfo.HasNextPage {
			state.ReviewThreads.Nodes = threads
			return state, nil
		}
		vars.After = state.ReviewThreads.PageInfo.EndCursor
	}
}
