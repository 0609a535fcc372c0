package pool

import "math"

// SeeFullDisk makes every disk count as full.
func (r *Runner) SeeFullDisk() { r.minFree = math.MaxUint64 }

// LimitSpares replaces the bound on the disk that spares take.
func (r *Runner) LimitSpares(bytes int64) { r.spareLimit = bytes }
