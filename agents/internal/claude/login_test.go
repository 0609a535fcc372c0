package claude

import (
	"testing"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/calls"
)

func TestRefusedCloudCredentialsAreAFailedLogin(t *testing.T) {
	s := newStream(call.Request{})
	_, _ = s.Write([]byte(`{"type":"assistant","error":"cloud_credential_error","message":{"model":"<synthetic>"}}
{"type":"result","subtype":"success","is_error":true,"result":"API Error: Could not load credentials from any providers"}
`))
	if reply := s.reply(process.Exited); reply.Outcome != calls.LoginFailed {
		t.Errorf("reply = %+v", reply)
	}
}
