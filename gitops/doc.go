// Package gitops reads and writes a git repository, and knows nothing of
// sprints. The git binary does every write; go-git encodes the packs and settings
// that it is given.
//
// [Open] returns a [Repository], which reads history and makes trees, commits,
// merges and tags without a checkout. From it come:
//
//   - a [Log], an append-only list kept on a ref, which notices tampering;
//   - a [Worktree], a checkout with a repository of its own, which is used by one
//     job after another;
//   - a [Remote], which fetches and pushes without ever prompting.
//
// Objects are named by id, and refs move by compare-and-swap. Other programs may use
// the repository meanwhile, `git gc --prune=now` included: see [RetryOnPrune] and
// [Repository.ProtectFromPrune].
//
// An error that the user can fix names the fix. Any other failure of git is an [*Error].
package gitops
