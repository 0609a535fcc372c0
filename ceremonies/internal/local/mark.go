package local

import "github.com/scrum-cli/scrum/gitops"

// JobMark is the variable, with its value, that every job of the repository's sprints is given.
func JobMark(repo *gitops.Repository) string {
	return "SCRUM_JOB=" + repo.CommonDir
}
