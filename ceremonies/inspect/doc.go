// Package inspect reads how a repository's sprints stand, from any process and
// while they run. It writes nothing, and needs no network.
//
// [Find] turns what the user typed into a sprint's id. [State] reads one sprint's
// journal, [Status] says how it stands, and [Follow] reads it as it goes.
package inspect
