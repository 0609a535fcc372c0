// Command scrum takes a goal to an audited, tagged git branch, using the coding
// agents that its user already has.
package main

import (
	"os"

	"github.com/scrum-cli/scrum/cmd/internal/cli"
)

func main() {
	os.Exit(cli.Main(nil))
}
