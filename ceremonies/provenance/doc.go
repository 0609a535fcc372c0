// Package provenance answers for closed sprints from what a plain clone has:
// tags, manifests and history. [Verify] checks a close tag, and [Why] names the
// story behind a line.
package provenance
