package templates

// Check renders every prompt and document with the overrides, on an example
// sprint, so that a mistake in one shows before any money is spent.
func Check(overrides map[string]string) error {
	if len(overrides) == 0 {
		return nil
	}
	set, err := New(overrides)
	if err != nil {
		return err
	}
	state := example()
	for _, prompt := range examplePrompts(state) {
		if _, err := set.Nudge(Nudge{Prompt: prompt, Fresh: true}); err != nil {
			return err
		}
		if _, err := set.Answered(prompt); err != nil {
			return err
		}
		if _, err := set.Continue(prompt); err != nil {
			return err
		}
	}
	for _, document := range []Document{StoriesDocument, DesignDocument, PlanDocument, EvidenceDocument, ReportEvidenceDocument, ReviewDocument, AuditDocument, RetroDocument, GatesDocument, RoadmapDocument, PullDocument, PullReviewDocument} {
		page := Page{Sprint: state, Round: state.Stories[0].Round(), Retrospect: LookBack(state)}
		if document == DesignDocument || document == EvidenceDocument || document == ReportEvidenceDocument {
			page.Story = state.Stories[0]
		}
		if _, err := set.Document(document, page); err != nil {
			return err
		}
	}
	return nil
}
