package ceremonies_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/provenance"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// This drives a sprint from a goal to its close tag, and answers a question on
// the way. A shell script plays every role.
func Example() {
	dir, err := os.MkdirTemp("", "example-")
	check(err)
	defer os.RemoveAll(dir)
	create := exec.Command("sh", "-ec", project)
	create.Dir = dir
	check(create.Run())

	ctx := context.Background()
	repo, err := gitops.Open(ctx, dir)
	check(err)
	defer repo.Close()

	watcher := ceremonies.Watcher{Event: func(event sprints.Event, _ sprints.State) {
		switch fact := event.Fact.(type) {
		case sprints.Landed:
			fmt.Println("landed:", fact.Story)
		case sprints.Audited:
			fmt.Println("audit:", fact.Audit.Verdict)
		}
	}}
	state, err := ceremonies.Run(ctx, repo, ceremonies.RunOptions{Goal: "Greet someone", Watcher: watcher})

	// A sprint that needs the user stops, and says why.
	if stop, ok := errors.AsType[*sprints.Stop](err); ok && stop.Cause == sprints.CauseClarification {
		fmt.Println("asked:", stop.Detail)
		_, err = steer.Answer(ctx, repo, state.ID, sprints.Answered{Text: "The whole world."})
		check(err)
		state, err = ceremonies.Resume(ctx, repo, state.ID, ceremonies.ResumeOptions{Watcher: watcher})
	}
	check(err)
	fmt.Println("branch:", state.Branch)

	verification, err := provenance.Verify(ctx, repo, provenance.VerifyOptions{Name: state.Tag().Name})
	check(err)
	fmt.Println(verification.Tag, "holds:", verification.Holds)

	// Output:
	// asked: Whom should it greet?
	// landed: US-1
	// audit: PASS
	// branch: sprint-1-greet-someone
	// scrum/sprint-1-close holds: true
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// project makes a repository with a configuration and an agent. An agent reads
// its prompt on stdin, works in the current folder, and prints its report.
const project = `
git init -q
git config user.name Example
git config user.email example@example.com

mkdir .scrum
cat >.scrum/config.yaml <<'END'
agent: script
agents: {script: {command: [sh, agent.sh]}}
checks: {test: 'for t in *_test.sh; do sh "$t" || exit 1; done'}
END
echo true >empty_test.sh

cat >agent.sh <<'END'
case $SCRUM_ROLE in
product-owner)
	if grep -q 'The whole world'; then
		echo '### US-1: Greet the world'
		echo '- AC-1.1: greet.sh prints "hello, world".'
		echo RESULT_product-owner=READY
	else
		echo 'Whom should it greet?'
		echo RESULT_product-owner=NEEDS_CLARIFICATION
	fi ;;
tech-lead) echo RESULT_tech-lead=DESIGN_READY files=greet.sh,greet_test.sh ;;
implementer)
	echo 'echo hello, world' >greet.sh
	echo 'test "$(sh greet.sh)" = "hello, world"' >greet_test.sh
	git add . && git commit -qm 'Greet the world'
	echo RESULT_implementer-US-1=DONE
	printf '  %s\n' commits=1 build-exit=0 test-exit=0 'test-summary="2/2 passed"' 'git-log-evidence="Greet the world"' ;;
critic) echo RESULT_critic=CLEAN ;;
sprint-auditor)
	echo "- AC-1.1: DELIVERED — it printed: $(sh greet.sh)"
	echo RESULT_sprint-auditor=PASS ;;
retro) echo RESULT_retro=DONE ;;
*) echo "RESULT_$SCRUM_ROLE=PASS confidence=0.9" ;;
esac
END

git add .
git commit -qm 'Start the project'
`
