// Package maintenance looks after what sprints leave in a clone. [Cleanup] removes
// worktrees, [Saved] and [Salvage] bring back work that never landed, and [Sync]
// carries journals between clones.
package maintenance
