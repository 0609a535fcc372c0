package sprints

import (
	_ "embed" // for go:embed
	"encoding/json"
	"sync"
)

// upgrade fills in what an event of the first release lacks. It runs as each
// event is decoded, so no other code needs to know who wrote a journal.
func upgrade(fact Fact) Fact {
	switch f := fact.(type) {
	case Opened:
		if f.Rules.Pipelines == nil {
			f.Rules = FirstRules().For(f.Purpose, f.Config.ChecksRemotely())
		}
		return f
	default:
		return fact
	}
}

// firstRules never changes.
//
//go:embed upgrade_rules.json
var firstRules []byte

// FirstRules returns the rules of the first release, whose journals and manifests record none.
var FirstRules = sync.OnceValue(func() (rules Rules) {
	if err := json.Unmarshal(firstRules, &rules); err != nil {
		panic(err)
	}
	return rules
})
