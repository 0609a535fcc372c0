package local

// Dir is the folder that holds the runner's worktrees.
func (r *Runner) Dir() string { return r.dir }
