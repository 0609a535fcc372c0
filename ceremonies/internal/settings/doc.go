// Package settings reads and checks what the user gives a sprint: the
// configuration, the templates, the agents, a base, a backlog and a spec. It
// detects what they leave out, and writes nothing.
package settings
