// Package provenance inspects closed sprints using only what a plain clone has:
// tags, manifests and history. [Verify] checks a close tag, and [Why] names the
// story behind a line.
package provenance
