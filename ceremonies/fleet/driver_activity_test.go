package fleet

import (
	"context"
	"errors"
	"testing"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/scrum-cli/scrum/ceremonies/internal/jobtest"
)

type failingHandle struct {
	client.ActivityHandle
	err error
}

func (h failingHandle) Describe(context.Context, client.DescribeActivityOptions) (*client.ActivityExecutionDescription, error) {
	return nil, h.err
}

func TestEmptyAnswerIsRetried(t *testing.T) {
	t.Parallel()
	for failure, want := range map[error]bool{
		errors.New("DescribeActivityExecution response doesn't contain info"): true,
		serviceerror.NewNotFound("no such activity"):                          false,
		serviceerror.NewPermissionDenied("denied", ""):                        false,
	} {
		_, err := describe(t.Context(), failingHandle{err: failure})
		jobtest.Same(t, "retried after "+failure.Error(), transient(err), want)
	}
}
