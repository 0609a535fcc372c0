package acp

import (
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// bookmark is a reply's Conversation. It carries the cost so far, because an
// agent tells only a conversation's total. A cost of zero is unknown.
type bookmark struct {
	session sdk.SessionId
	costUSD float64
}

const costMark = " $"

func (b bookmark) String() string {
	if b.costUSD <= 0 {
		return string(b.session)
	}
	return string(b.session) + costMark + strconv.FormatFloat(b.costUSD, 'f', -1, 64)
}

func parseBookmark(conversation string) bookmark {
	session, cost, _ := strings.Cut(conversation, costMark)
	costUSD, _ := strconv.ParseFloat(cost, 64)
	return bookmark{sdk.SessionId(session), costUSD}
}

// costSince is nil unless both totals are known, and the later is higher.
func (b bookmark) costSince(before bookmark) *float64 {
	if b.costUSD <= before.costUSD || before.session != "" && before.costUSD == 0 {
		return nil
	}
	return new(b.costUSD - before.costUSD)
}
