package templates

import (
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates/data"
)

// Retrospect is what a retro looks back on, and what came of that.
type Retrospect struct {
	sprints.Series
	// Stop is why the last sprint has not closed, and Audit its latest audit, where its journal is at hand.
	Stop  *sprints.Stop
	Audit sprints.Audit
	// Reading is the agent's part, and nil until one was asked for.
	Reading *sprints.RetroWritten
}

// LookBack returns the retrospect of one sprint, as its journal has it.
func LookBack(state sprints.State) Retrospect {
	return Retrospect{Series: sprints.Series{state.Report(true)}, Stop: state.Standstill(), Audit: state.Audit(), Reading: state.Retro}
}

func (r Retrospect) data() data.Retrospect {
	return data.Retrospect{
		Series:  data.NewSeries(r.Series),
		Stop:    data.Optional(r.Stop, data.NewStop),
		Audit:   data.NewAudit(r.Audit),
		Reading: data.Optional(r.Reading, data.NewRetroReading),
	}
}
