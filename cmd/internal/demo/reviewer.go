package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// docsTag starts the verifier's line on the documentation.
const docsTag = "DOCS"

// observation is the result of a trial.
type observation struct {
	about, evidence string
	passed          bool
}

func failed(s observation) bool { return !s.passed }

// try runs the assignee's trials.
func (a agent) try(ctx context.Context) ([]observation, error) {
	var seen []observation
	for _, trial := range a.script.Trials[a.Role] {
		// The auditor rules on a lane that the pull request adds only once it is there.
		if trial.Story != a.Story || a.Role == roles.Auditor && !strings.Contains(a.prompt, trial.About) {
			continue
		}
		output, exit, err := a.shell(ctx, trial.Run)
		if err != nil {
			return nil, err
		}
		seen = append(seen, trial.judge(output, exit))
	}
	if len(seen) == 0 {
		return nil, fmt.Errorf("the demo's script has no part for the %s", a.Assignee)
	}
	return seen, nil
}

// review writes the report that the results of the assignee's trials call for.
func (a agent) review(ctx context.Context) (string, error) {
	switch seen, err := a.try(ctx); {
	case err != nil:
		return "", err
	case a.Role == roles.Verifier:
		return verify(seen), nil
	case a.Role == roles.Critic:
		return critique(seen), nil
	case a.Role == roles.Auditor:
		return audit(seen), nil
	default:
		return vote(a.Role, seen), nil
	}
}

func (t trial) judge(output string, exit int) observation {
	if t.Mentions != "" && strings.Contains(output, t.Mentions) {
		return observation{t.About, fmt.Sprintf("`%s` shows %q", t.Run, t.Mentions), true}
	}
	evidence := fmt.Sprintf("`%s` prints %s and exits %d", t.Run, shown(output), exit)
	passed := t.Mentions == "" && output == t.Want && exit == t.Exit
	if !passed {
		evidence += fmt.Sprintf(", and should print %s and exit %d", shown(t.Want+t.Mentions), t.Exit)
	}
	return observation{t.About, evidence, passed}
}

func shown(output string) string {
	if output == "" {
		return "nothing"
	}
	return `"` + strings.ReplaceAll(output, "\n", `", "`) + `"`
}

func passIf(passed bool) verdicts.Verdict {
	if passed {
		return verdicts.Pass
	}
	return verdicts.Fail
}

func verify(seen []observation) string {
	var report strings.Builder
	passed := true
	for _, s := range seen {
		verdict := passIf(s.passed)
		switch {
		case s.about != docsTag:
			passed = passed && s.passed
		case s.passed:
			verdict = verdicts.DocsUpdated
		default:
			verdict = verdicts.DocsMissing
		}
		fmt.Fprintf(&report, "- %s: %s — %s\n", s.about, verdict, s.evidence)
	}
	return report.String() + closing(roles.Verifier, passIf(passed))
}

func critique(seen []observation) string {
	var report strings.Builder
	findings := 0
	for _, s := range seen {
		if s.passed {
			fmt.Fprintf(&report, "In %s, %s, as it should.\n", s.about, s.evidence)
			continue
		}
		findings++
		fmt.Fprintf(&report, "- %s: %s — %s\n", verdicts.High, s.about, s.evidence)
	}
	if findings == 0 {
		return report.String() + closing(roles.Critic, verdicts.Clean)
	}
	return report.String() + closing(roles.Critic, fmt.Sprintf("%s_0_%d", verdicts.HasFindings, findings))
}

func vote(role roles.Role, seen []observation) string {
	var report strings.Builder
	for _, s := range seen {
		fmt.Fprintf(&report, "%s.\n", s.evidence)
	}
	return report.String() + closing(role, passIf(!slices.ContainsFunc(seen, failed))+" confidence=0.8")
}

// voteLean runs the trials of all five voters.
func (a agent) voteLean(ctx context.Context) (string, error) {
	var report strings.Builder
	for _, a.Role = range roles.Panel() {
		seen, err := a.try(ctx)
		if err != nil {
			return "", err
		}
		shown := seen[max(slices.IndexFunc(seen, failed), 0)]
		fmt.Fprintf(&report, "- VOTE: %s %s confidence=0.8 — %s\n", a.Role.Aspect(), passIf(shown.passed), shown.evidence)
	}
	return report.String() + closing(roles.LeanPanel, verdicts.Done), nil
}

// audit rules on each criterion by all of its trials, and quotes the first that failed.
func audit(seen []observation) string {
	var report strings.Builder
	for _, first := range slices.CompactFunc(slices.Clone(seen), func(a, b observation) bool { return a.about == b.about }) {
		own := immutable.Filter(seen, func(s observation) bool { return s.about == first.about })
		ruling, shown := verdicts.Delivered, own[len(own)-1]
		if i := slices.IndexFunc(own, failed); i >= 0 {
			ruling, shown = verdicts.Missed, own[i]
			if slices.ContainsFunc(own, func(s observation) bool { return s.passed }) {
				ruling = verdicts.Partial
			}
		}
		fmt.Fprintf(&report, "- %s: %s — %s\n", first.about, ruling, shown.evidence)
	}
	return report.String() + closing(roles.Auditor, passIf(!slices.ContainsFunc(seen, failed)))
}

func closing[Text ~string](role roles.Role, verdict Text) string {
	return fmt.Sprintf("\nRESULT_%s=%s\n", role, verdict)
}
