package demo

import (
	"fmt"

	"gopkg.in/yaml.v3"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// script is data/script.yaml: what the implementers write, and what the reviewers try.
type script struct {
	Takes map[backlog.StoryID][]take
	// List is the to-do list that every trial starts from.
	List    string
	Trials  map[roles.Role][]trial
	Rulings []ruling
}

// ruling is the triage's line on feedback that holds what it Answers.
type ruling struct {
	Answers, Tag, Text string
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
	Story backlog.StoryID
	// About is a criterion, a file, or docsTag.
	About string
	Run   string
	// Want is the whole output, unless a part that it Mentions is enough.
	Want, Mentions string
	Exit           int
}

func readScript(pull bool) (script, error) {
	s, err := readYAML("data/script.yaml")
	if err != nil || !pull {
		return s, err
	}
	more, err := readYAML("data/pull.yaml")
	s.Takes, s.Rulings = more.Takes, more.Rulings
	for role, trials := range more.Trials {
		s.Trials[role] = append(s.Trials[role], trials...)
	}
	return s, err
}

func readYAML(name string) (script, error) {
	var s script
	text, err := data.ReadFile(name)
	if err == nil {
		err = yaml.Unmarshal(text, &s)
	}
	if err != nil {
		return s, fmt.Errorf("read the demo's script: %w", err)
	}
	return s, nil
}
