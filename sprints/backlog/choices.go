package backlog

import (
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
)

// Choices are what an agent decided where the user had not.
type Choices struct {
	Assumptions []string `json:"assumptions,omitempty"`
	// Names are the public ones that it introduced, such as commands, flags and exported functions.
	Names []string `json:"names,omitempty"`
}

// StillIn keeps the choices that an edited document has word for word.
func (c Choices) StillIn(document string) Choices {
	document = text.OneLine(document)
	kept := func(choice string) bool { return strings.Contains(document, text.OneLine(choice)) }
	return Choices{
		Assumptions: immutable.OrNil(immutable.Filter(c.Assumptions, kept)),
		Names:       immutable.OrNil(immutable.Filter(c.Names, kept)),
	}
}
