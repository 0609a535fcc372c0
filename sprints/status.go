package sprints

// Status is a sprint's state in one word.
type Status string

// The statuses of a sprint.
const (
	// StatusPlanned is that of a master plan's sprint which has not opened.
	StatusPlanned  Status = "planned"
	StatusPrepared Status = "prepared"
	StatusRunning  Status = "running"
	StatusPaused   Status = "paused"
	StatusClosed   Status = "closed"
	StatusAborted  Status = "aborted"
)

// Status says how the sprint stands, given whether a driver is alive.
func (s State) Status(driven bool) Status {
	switch {
	case s.closed:
		return StatusClosed
	case s.aborted:
		return StatusAborted
	case driven:
		return StatusRunning
	case s.prepared:
		return StatusPrepared
	default:
		return StatusPaused
	}
}

// Closed reports whether the sprint has its close tag.
func (s State) Closed() bool { return s.closed }

// Finished reports whether the sprint is closed or aborted.
func (s State) Finished() bool { return s.closed || s.aborted }

// paused reports whether nothing new starts until the sprint is resumed.
func (s State) paused() bool { return s.prepared || s.Standstill() != nil }
