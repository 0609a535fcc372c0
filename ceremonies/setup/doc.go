// Package setup gets a project ready for sprints: it writes a first
// configuration, shows the one in effect, and examines all that a sprint needs.
package setup
