package templates

import "github.com/scrum-cli/scrum/templates/data"

// Data is what the prompt's templates read.
func (p Prompt) Data() data.Prompt { return p.data() }
