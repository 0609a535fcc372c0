package backlog

import "github.com/scrum-cli/scrum/internal/lazy"

const (
	docsNoun = "`?(?:readme(?:\\.\\w+)?|changelog(?:\\.\\w+)?|docs?/[\\w./-]*|[\\w./-]+\\.(?:mdx?|rst|adoc)|docs|documentation|manual|man page|user guide|doc ?(?:comments?|strings?))`?"
	// docsVerb is what only prose does, and docsSubjectVerb what it does in a sentence that starts with it.
	docsVerb        = `(?:documents?|describes?|explains?|mentions?)`
	docsSubjectVerb = `(?:` + docsVerb + `|lists?|shows?|says?|states?|notes?|covers?|has|have|gains?|contains?|includes?|(?:is|are) updated)`
)

var (
	docsStatement = lazy.Regexp(`(?i)^(?:document\s+(?:the|how|that|each|every)|update (?:the )?` + docsNoun + `)` +
		`|^(?:the )?(?:[\w']+ )?` + docsNoun + `[^.;,]{0,60}?\s` + docsSubjectVerb + `\b` +
		`|\b` + docsNoun + `\s+` + docsVerb + `\b` +
		`|\b(?:is|are) documented\b` +
		`|\b(?:described|explained|mentioned|listed|noted) in (?:the )?` + docsNoun)
	behaviour = lazy.Regexp(`(?i)\b(?:prints?|exits?|returns?|fails?|throws?|raises?|writes?|creates?|generate[sd]?|render(?:s|ed)?|outputs?|accepts?|rejects?|responds?)\b`)
)

// AboutDocs reports whether a criterion of the story asks only for documentation,
// which no test is expected to cover. It goes by the story's kind, and else by
// the criterion's English wording.
func (s Spec) AboutDocs(c Criterion) bool {
	if s.Kind == Docs {
		return true
	}
	at := docsStatement().FindStringIndex(c.Text)
	// What follows the statement is what the docs say, and may well describe behaviour.
	return at != nil && !behaviour().MatchString(c.Text[:at[1]])
}
