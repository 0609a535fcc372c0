// Package oid holds the one type that the rules and the git layer share: the
// id of a git object.
package oid

// Hash is the full hexadecimal id of a commit, tree, blob or tag. The empty
// Hash means none.
type Hash string

// Short abbreviates the id for people to read.
func (h Hash) Short() string {
	return string(h[:min(len(h), 10)])
}
