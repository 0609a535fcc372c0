package sandbox

// WithoutOverlays returns the isolation that an older bubblewrap gives.
func (i *Isolation) WithoutOverlays() *Isolation { return &Isolation{bwrap: i.bwrap} }
