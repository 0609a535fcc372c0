package report

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Proposal is how an onboarder says that a project is checked.
type Proposal struct {
	Checks config.Checks
	// Setup are commands to run in order. Tests are globs, and Keep paths.
	Setup, Tests, Keep []string
}

var (
	proposalLine = lazy.Regexp("^[*_`]*(?i:(CHECK|SETUP|TESTS|KEEP))[*_`]*:(?:\\*\\*\\s|`\\s)?\\s*(.*)$")
	namedCommand = lazy.Regexp("^[*`]*([\\w-]+?)[*`]*(?:\\s*[—–:]|\\s+-{1,2}\\s)\\s*(.+)$")
	leadingCode  = lazy.Regexp("^`+([^`]+)`+")
	codeWords    = lazy.Regexp("`([^`]+)`")
)

// ReadProposal reads the CHECK, SETUP, TESTS and KEEP lines of a report. Their text is
// for a shell, so it is taken as it stands, and no further line continues it.
func ReadProposal(text string) Proposal {
	var p Proposal
	for _, line := range readProse(text) {
		m := proposalLine().FindStringSubmatch(line.Text)
		if m == nil || line.Code || line.Quoted || isEmptyEntry(m[2]) {
			continue
		}
		switch value := m[2]; strings.ToUpper(m[1]) {
		case "CHECK":
			if check := namedCommand().FindStringSubmatch(value); check != nil {
				p.setCheck(config.Check{Name: strings.ToLower(check[1]), Command: command(check[2])})
			}
		case "SETUP":
			p.Setup = addNew(p.Setup, command(value))
		case "TESTS":
			p.Tests = addNew(p.Tests, paths(value)...)
		case "KEEP":
			p.Keep = addNew(p.Keep, paths(value)...)
		}
	}
	return p
}

// setCheck lets a later line correct an earlier one.
func (p *Proposal) setCheck(check config.Check) {
	p.Checks = append(slices.DeleteFunc(p.Checks, func(c config.Check) bool { return c.Name == check.Name }), check)
}

// command leaves out the remark that may follow a command.
func command(text string) string {
	if m := leadingCode().FindStringSubmatch(text); m != nil {
		return strings.TrimSpace(m[1])
	}
	text, _, _ = strings.Cut(text, " — ")
	return strings.TrimSpace(text)
}

func paths(text string) []string {
	text, _, _ = strings.Cut(text, " — ")
	if spans := codeWords().FindAllStringSubmatch(text, -1); spans != nil {
		return immutable.Map(spans, func(span []string) string { return span[1] })
	}
	return immutable.Map(strings.Fields(text), func(word string) string { return strings.TrimSuffix(word, ",") })
}

func addNew(list []string, items ...string) []string {
	for _, item := range items {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
