package sandbox_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestSSHReadsIncludesThatSeemToBeNobodys(t *testing.T) {
	bwrap, err := sandbox.Find(t.Context())
	if _, missing := exec.LookPath("ssh"); err != nil || missing != nil {
		t.Skip("needs bubblewrap and ssh")
	}
	root := folders(t)
	gittest.Write(t, root, gittest.Files{
		"ssh_config": "# Include nothing\nInclude " + root + "/conf.d/*.conf\n", "conf.d/a.conf": "  include=\"" + root + "/policy\"\n", "policy": "Port 2222\n",
	})
	const nobody = 65534
	if err := os.Chown(root+"/policy", nobody, nobody); err != nil {
		t.Skip("only root can give a file away")
	}
	settings := func(rules []sandbox.Rule) string {
		argv := append(bwrap.Command(append(sandbox.Writable(root), rules...)), "ssh", "-G", "-F", root+"/ssh_config", "localhost")
		out, _ := exec.CommandContext(t.Context(), argv[0], argv[1:]...).CombinedOutput()
		return string(out)
	}
	if out := settings(nil); !strings.Contains(out, "Bad owner") {
		t.Errorf("without the rules: %s", out)
	}
	if out := settings(sandbox.OwnSSHIncludes(root+"/ssh_config", root+"/copies")); !strings.Contains(out, "port 2222") {
		t.Errorf("with the rules: %s", out)
	}
}
