package render

import (
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// PullRequest returns the description of a story's pull request, or with no story the sprint's.
func (p *Papers) PullRequest(state sprints.State, story *sprints.Story) (string, error) {
	return p.post(templates.PullDocument, templates.Page{Sprint: state, Story: story})
}

// PullReview returns the body of a review. Findings are those that have no line to be posted on.
func (p *Papers) PullReview(state sprints.State, round sprints.Round, findings []verdicts.Finding) (string, error) {
	return p.post(templates.PullReviewDocument, templates.Page{Sprint: state, Round: round, Findings: findings})
}

func (p *Papers) post(document templates.Document, page templates.Page) (string, error) {
	text, err := p.Templates.Document(document, page)
	return p.folder(page.Sprint).paths.Shorten(text), err
}
