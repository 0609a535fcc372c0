package proof

import "context"

// Code lists the changed files for which a story owes a test. It runs no check.
func (p Prover) Code(ctx context.Context, story Story) ([]string, error) {
	t, err := p.newTrial(ctx, story)
	if err != nil {
		return nil, err
	}
	return t.changed.where(t.changesBehaviour).paths(), nil
}
