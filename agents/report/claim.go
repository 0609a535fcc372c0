package report

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/sprints/verdicts"
)

const (
	commitsField = "commits"
	buildField   = "build-exit"
	testField    = "test-exit"
	summaryField = "test-summary"
	logField     = "git-log-evidence"
	asanField    = "asan"
)

// claimFields are those that every DONE must have.
var claimFields = []string{commitsField, buildField, testField, summaryField, logField}

// CheckClaim reports whether an implementer's DONE block is well formed. With a
// sanitizer among the checks it must also say asan=CLEAN. The error lists every
// problem, for the implementer to read.
func CheckClaim(line Line, sanitizer bool) error {
	if line.Verdict != verdicts.Done {
		return fmt.Errorf("the verdict is %s, not DONE", line.Verdict)
	}
	var problems []string
	require := func(key string, holds bool, want string) {
		if value, given := line.Fields[key]; !given {
			problems = append(problems, fmt.Sprintf("%s is missing, and must be %s", key, want))
		} else if !holds {
			problems = append(problems, fmt.Sprintf("%s is %.60q, and must be %s", key, value, want))
		}
	}
	commits, err := strconv.Atoi(line.Fields[commitsField])
	require(commitsField, err == nil && commits >= 1, "the number of new commits, at least 1")
	require(buildField, line.Fields[buildField] == "0", "0, from a fresh build")
	require(testField, line.Fields[testField] == "0", "0, from a fresh run of the tests")
	require(summaryField, isMeaningful(line.Fields[summaryField]), "the summary that the tests printed")
	require(logField, isMeaningful(line.Fields[logField]), "the output of git log --oneline for the new commits")
	if asan := line.Fields[asanField]; sanitizer || strings.Contains(strings.ToUpper(asan), "ERROR") {
		require(asanField, asan == "CLEAN", "CLEAN")
	}
	if problems == nil {
		return nil
	}
	return errors.New("the DONE block is not well formed: " + strings.Join(problems, "; "))
}

var emptyValues = []string{"", "none", "n/a", "na", "null", "tbd", "todo", "unknown", "not run", "skipped", "see above"}

func isMeaningful(value string) bool {
	words := strings.TrimFunc(strings.ToLower(value), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) })
	return !slices.Contains(emptyValues, words) && !placeholder().MatchString(value)
}
