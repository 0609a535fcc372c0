// Package inspect reads how a repository's sprints stand, from any process and
// while they run. It writes nothing, and needs no network.
//
// [Find] turns what the user typed into a sprint's id. [Status] reads one sprint
// once, and [Follow] reads it as it goes.
package inspect
