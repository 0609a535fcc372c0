// Package report reads what an agent wrote: the line that closes its report,
// and the tagged lists above it. Where a report can be read in two ways, it
// takes the one that is worse for the story.
//
// [Closing] finds the verdict and its key=value fields, for any role. [Items]
// returns the bullets with a tag, and the other functions each read one role's
// list: [Rulings] a verifier's or an auditor's, [Findings] a critic's, and so on.
// All of them take Markdown as models write it, with emphasis, headings and
// tables, and pass over what is quoted or fenced.
package report
