package demo

import (
	"fmt"

	"gopkg.in/yaml.v3"

	"github.com/scrum-cli/scrum/sprints"
)

// script is data/script.yaml: what the implementers write, and what the reviewers try.
type script struct {
	Takes map[sprints.StoryID][]take
	// List is the to-do list that every trial starts from.
	List   string
	Trials map[sprints.Role][]trial
}

// take is one commit of an implementer.
type take struct {
	Folder, Message string
	// Answers is the feedback that a prompt must hold to call for this commit.
	Answers string
	// Careless means that success is reported without a run of the tests.
	Careless bool
}

// trial is a command that a reviewer runs on the product, and what it expects.
type trial struct {
	Story sprints.StoryID
	// About is a criterion, a file, or docsTag.
	About string
	Run   string
	// Want is the whole output, unless a part that it Mentions is enough.
	Want, Mentions string
	Exit           int
}

func readScript() (script, error) {
	var s script
	text, err := data.ReadFile("data/script.yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &s)
	}
	if err != nil {
		return s, fmt.Errorf("read the demo's script: %w", err)
	}
	return s, nil
}
