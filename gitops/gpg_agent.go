package gitops

import (
	"context"
	"os/exec"

	"github.com/scrum-cli/scrum/internal/credentials"
)

// StartGPGAgent starts the user's gpg-agent if git signs commits with gpg, as their own next
// commit would. In a sandbox gpg cannot start one. A failure is left for that commit to report.
func (r *Repository) StartGPGAgent(ctx context.Context) {
	if sign, _ := r.configBool(ctx, "commit.gpgSign"); !sign {
		return
	}
	if format, _ := r.git("config", "--default=openpgp", "gpg.format").text(ctx); format == "ssh" {
		return
	}
	launch := exec.CommandContext(ctx, "gpgconf", "--launch", "gpg-agent")
	launch.Env = Environ(credentials.Variables()...)
	_ = launch.Run()
}
