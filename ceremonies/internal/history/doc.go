// Package history gathers what earlier sprints leave for the next one: their
// lessons, their carried work, their costs, and the mishaps in their transcripts.
package history
