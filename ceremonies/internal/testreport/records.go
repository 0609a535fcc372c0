package testreport

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/job"
)

const recordsFile = "results.jsonl"

// record is a line that a hook wrote: a test's result, or an event of its runner.
type record struct {
	job.TestResult
	// Event is "begin", or "end" once the runner has run all its tests.
	Event string
}

var recordedStatuses = []job.TestStatus{job.TestPassed, job.TestFailed, job.TestSkipped, job.TestBroken}

func readRecords(found *collector, records io.Reader) error {
	unfinished := 0
	err := eachLine(io.LimitReader(records, maxReport), func(line []byte) {
		var r record
		switch err := json.Unmarshal(line, &r); {
		case err != nil:
			found.partial = true
		case r.Event == "begin":
			unfinished++
		case r.Event == "end":
			unfinished--
		case slices.Contains(recordedStatuses, r.Status):
			found.add(r.TestResult)
		}
	})
	found.partial = found.partial || unfinished > 0
	return err
}
