package sprints

// Agent says how to start an agent. It has one of CLI, ACP and Command.
type Agent struct {
	CLI CLI `yaml:"cli" json:"cli,omitempty"`
	// ACP is a program that speaks the Agent Client Protocol, with its arguments.
	ACP []string `yaml:"acp" json:"acp,omitempty"`
	// Command is a program that reads a prompt and writes a report, with its arguments.
	Command []string `yaml:"command" json:"command,omitempty"`

	Model  string `yaml:"model" json:"model,omitempty"`
	Effort string `yaml:"effort" json:"effort,omitempty"`
	// Args are added to a CLI's command line.
	Args []string `yaml:"args" json:"args,omitempty"`
	// Env is added to the agent's environment. A ${NAME} in a value is read
	// when the agent starts, so that no secret is recorded.
	Env map[string]string `yaml:"env" json:"env,omitempty"`
}

// CLI names a coding agent that has an adapter.
type CLI string

// The CLIs, by the names of their programs.
const (
	Claude   CLI = "claude"
	Codex    CLI = "codex"
	Gemini   CLI = "gemini"
	OpenCode CLI = "opencode"
)

// CLIs lists them all, in the order in which an installed one is looked for.
func CLIs() []CLI { return []CLI{Claude, Codex, Gemini, OpenCode} }
