// Package reports looks back on sprints. [Report] gives the figures of one,
// [FindRecord] its documents, [Retro] writes a retro afterwards, and [Tune] proposes rules
// for a role that keeps failing. A plain clone is enough, and no branch or tag is moved.
package reports
