package data

// CommitStyle is how a project writes its commit messages.
type CommitStyle struct {
	// Squashed means that the story lands as one commit, with the message of its first.
	Squashed bool
	// Subjects are those of recent commits on the base, newest first.
	Subjects []string
	// Settings are the base's rules for messages. One that is too long to show has no Text.
	Settings []File
	// Template is the start of git's commit.template, or of one that the base tracks.
	Template string
	// Hook means that a commit-msg hook is installed, and SignOff that format.signOff is set.
	Hook, SignOff bool
}
