package pool

import "math"

// SeeFullDisk makes every disk count as full.
func (r *Runner) SeeFullDisk() { r.minFree = math.MaxUint64 }
