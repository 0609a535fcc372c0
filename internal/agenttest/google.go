package agenttest

import (
	"fmt"
	"net/http"
	"strings"
)

// googleRequest is a request to the Gemini API.
type googleRequest struct {
	// call is the end of the path: the model, a colon and the method.
	call  string
	Tools []struct{}

	Contents []struct {
		Role  string
		Parts []struct {
			Text             string
			FunctionResponse *struct {
				Response struct{ Output, Error string }
			}
		}
	}
}

func (r *googleRequest) conversation() Conversation {
	var c Conversation
	c.Model, _, _ = strings.Cut(r.call, ":")
	for _, content := range r.Contents {
		var texts []string
		for _, part := range content.Parts {
			if result := part.FunctionResponse; result != nil {
				c.Results = append(c.Results, result.Response.Output+result.Response.Error)
			} else if content.Role == "user" {
				texts = append(texts, part.Text)
			}
		}
		c.addUserMessage(texts)
	}
	return c
}

func (r *googleRequest) offersTools() bool { return len(r.Tools) > 0 }

func (*googleRequest) shell(command string) Step {
	return Use("run_shell_command", map[string]string{"command": command})
}

func (r *googleRequest) reply(out *stream, _ string, step Step) {
	part := `{"text":` + encode(step.text) + `}`
	if step.tool != "" {
		part = `{"functionCall":{"name":` + encode(step.tool) + `,"args":` + encode(step.input) + `}}`
	}
	begin := func(part string) string { return `{"candidates":[{"content":{"role":"model","parts":[` + part + `]}` }
	end := fmt.Sprintf(`,"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":%d,"cachedContentTokenCount":%d,`+
		`"candidatesTokenCount":%d,"thoughtsTokenCount":%d,"totalTokenCount":%d}}`,
		promptTokens, CacheReadTokens, OutputTokens-reasoningTokens, reasoningTokens, promptTokens+OutputTokens)
	if !strings.Contains(r.call, ":stream") {
		fmt.Fprint(out, begin(part)+end)
		return
	}
	out.send("", begin(part)+"}]}")
	out.dropIfCut()
	out.send("", begin(`{"text":""}`)+end)
}

func (*googleRequest) errorBody(_ http.Header, step Step) string {
	const rpc = `{"@type":"type.googleapis.com/google.rpc.`
	details := ""
	if step.usedUp {
		details = rpc + `QuotaFailure","violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]}`
	} else if step.wait > 0 {
		details = fmt.Sprintf(`%sRetryInfo","retryDelay":"%.0fs"}`, rpc, step.wait.Seconds())
	}
	return fmt.Sprintf(`{"error":{"code":%d,"message":%q,"details":[%s]}}`, step.status, errorMessage(step.status), details)
}
