package report

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

const voteTag = "VOTE"

// voteBody is what follows a vote's aspect. Nothing may come between the verdict and
// the confidence, which keeps out "PASS or FAIL" and "PASS if".
var voteBody = lazy.Regexp(`^[*_\x60\s:=,—–-]+((?i:PASS|FAIL))[*_\x60\s:,(—–-]+(?i:confidence)[*_\x60\s:=]+([^—]*?)[*_\x60)]*(?:\s*—|:\s|\s[–-]+\s+(\D)|$)(.*)`)

// untaggedFail has the word in capitals right after an aspect, as a verdict is written and prose is not.
var untaggedFail = lazy.Regexp(`^[^\pL]*` + aspectPattern(roles.Panel()...) + `[^\pL]+FAIL\b`)

// aspectPattern matches the ways to write the aspect of any of the roles.
func aspectPattern(voters ...roles.Role) string {
	names := immutable.Map(voters, func(role roles.Role) string { return strings.ReplaceAll(role.Aspect(), "-", "[_ -]") })
	return `(?i:(?:` + strings.Join(names, "|") + `)s?(?:-verifier)?)`
}

// failPattern matches a FAIL on the role's aspect, however the rest of its line
// is written, as in "style and security: verdict=FAIL" or "FAIL security".
func failPattern(role roles.Role) *regexp.Regexp {
	const gap = `[^\pL]+`
	aspect, others := aspectPattern(role), `(?:(?:`+aspectPattern(roles.Panel()...)+`|and|verdict)`+gap+`)*`
	return regexp.MustCompile(`(?i)^[^\pL]*(?:` + others + aspect + gap + others + `FAIL|FAIL` + gap + aspect + `)`)
}

// Votes reads a lean panel's lines such as "- VOTE: style PASS confidence=0.8 — why"
// from its replies, oldest first. It returns the five in the panel's order, or an
// error that says which are missing. The last vote on an aspect counts, but a FAIL
// is never withdrawn, and its confidence is never lowered. In a code fence, and
// without the tag, only a FAIL counts.
func Votes(voters []roles.Role, replies ...string) ([]pipeline.Review, error) {
	var stated, aside []string
	for _, reply := range replies {
		text := readProse(reply)
		stated = append(stated, text.entries(voteTag)...)
		aside = append(aside, text.failLines()...)
		for _, block := range readFenced(reply) {
			aside = append(aside, block.entries(voteTag)...)
		}
	}
	var votes []pipeline.Review
	var missing []string
	for _, role := range voters {
		switch vote, objected := voteOf(role, stated, aside); {
		case vote.Verdict != "":
			votes = append(votes, vote)
		case objected:
			missing = append(missing, role.Aspect()+" (its FAIL stands)")
		default:
			missing = append(missing, role.Aspect())
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("it has no line `- VOTE: <aspect> <PASS or FAIL> confidence=<0 to 1> — <why>` for %s", strings.Join(missing, ", "))
	}
	objects := func(vote pipeline.Review) bool { return vote.Verdict == verdicts.Fail }
	if slices.ContainsFunc(replies, closesWithFail) && !slices.ContainsFunc(votes, objects) {
		return nil, errors.New("it closed with FAIL, which stands, and no vote is a FAIL: say which aspect fails")
	}
	return votes, nil
}

// closesWithFail looks at the word itself, since FAIL is not a valid verdict for this role.
func closesWithFail(reply string) bool {
	_, last, _ := lastClosing(reply, string(roles.LeanPanel))
	return strings.EqualFold(last.word, string(verdicts.Fail))
}

func (p prose) failLines() (lines []string) {
	for _, l := range p {
		if !l.Code && untaggedFail().MatchString(l.Text) {
			lines = append(lines, l.Text)
		}
	}
	return lines
}

// voteOf has no verdict where none can be read.
func voteOf(role roles.Role, stated, aside []string) (vote pipeline.Review, objected bool) {
	aspect := regexp.MustCompile(`^` + styling + aspectPattern(role))
	objection := failPattern(role)
	for i, item := range slices.Concat(aside, stated) {
		name, objects := aspect.FindString(item), objection.MatchString(item)
		if !objects && (name == "" || i < len(aside)) {
			continue
		}
		next := readVote(role, item[len(name):])
		objected = objected || objects
		switch {
		case !objected, next.Verdict == verdicts.Fail && (vote.Verdict != verdicts.Fail || next.Confidence >= vote.Confidence):
			vote = next
		case vote.Verdict != verdicts.Fail:
			vote = pipeline.Review{}
		}
	}
	return vote, objected
}

func readVote(role roles.Role, text string) pipeline.Review {
	m := voteBody().FindStringSubmatch(text)
	if m == nil {
		return pipeline.Review{}
	}
	confidence, err := parseConfidence(m[2])
	if err != nil {
		return pipeline.Review{}
	}
	return pipeline.Review{Role: role, Verdict: verdicts.Verdict(strings.ToUpper(m[1])), Confidence: confidence, Report: strings.TrimSpace(m[3] + m[4])}
}

const confidenceField = "confidence"

var (
	confidenceLine = lazy.Regexp(`(?i)^confidence ?[:=—–] ?(.*)`)
	// A number alone, or before a remark that does not make it a range or a fraction.
	fraction = lazy.Regexp(`^(\d{1,3}(?:\.\d{1,18})?|\.\d{1,18})( ?%)?(?:[.,;]?$|[.,;]? (?:[(—–-] ?)?[^\d\s/%.(—–-])`)
	scale    = lazy.Regexp(`^\S+ (?:out of|of|to|or) \.?\d`)
)

// Confidence returns how sure a panel member is: the closing line's
// confidence field, or else the last "CONFIDENCE:" line. It reads 0.8, .85, 1
// and 80%, and returns an error for anything else.
func Confidence(text string, line Line) (verdicts.Confidence, error) {
	for key, value := range line.Fields {
		if key == confidenceField || (strings.EqualFold(key, confidenceField) && line.Fields[confidenceField] == "") {
			return parseConfidence(value)
		}
	}
	var stated []string
	for _, l := range readProse(text) {
		if m := confidenceLine().FindStringSubmatch(markdown.Bare(flat(l))); m != nil && !l.Code {
			stated = m
		}
	}
	if stated == nil {
		return 0, errors.New("the report gives no confidence: add a number from 0 to 1 to the closing line, as in confidence=0.8")
	}
	return parseConfidence(stated[1])
}

func parseConfidence(value string) (verdicts.Confidence, error) {
	if m := fraction().FindStringSubmatch(value); m != nil && !scale().MatchString(value) {
		share, _ := new(big.Rat).SetString(m[1])
		if m[2] != "" {
			share.Quo(share, big.NewRat(100, 1))
		}
		if share.Cmp(big.NewRat(1, 1)) <= 0 {
			share.Mul(share, big.NewRat(int64(verdicts.Certain), 1))
			return verdicts.Confidence(new(big.Int).Quo(share.Num(), share.Denom()).Int64()), nil
		}
	}
	return 0, fmt.Errorf("the confidence %.40q is not a number from 0 to 1: write it as in confidence=0.8", value)
}
