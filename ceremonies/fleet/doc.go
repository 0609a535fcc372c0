// Package fleet does a sprint's jobs on other machines. [Open] is the side of
// the sprint's driver, and [Work] that of a worker.
//
// Temporal hands each job to a worker as a standalone activity, and its
// payloads stay small: a ticket goes in, heartbeats tell of progress, and a
// receipt comes out. Git carries all that is large. The driver pushes the job
// as an order, and each attempt pushes its result as a parcel:
//
//	refs/scrum-fleet/<place>/<job>/order
//	refs/scrum-fleet/<place>/<job>/<attempt>
//
// A place is one sprint in one clone. The names of places and jobs end in
// random letters, so none is ever used twice.
package fleet
