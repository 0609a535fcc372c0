package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/gittest"
)

// trail has each implementer start a daemon that is deaf to TERM, write a file
// and commit it, and log each of the two once it is done.
const trail = `setsid sh -c "trap '' TERM; sleep 600" &
mkdir -p trail && echo "$call" >"trail/$n-$story" && echo "wrote trail/$n-$story" >>"$CALLS/log"
sleep 0.1
commit && echo "committed $(git rev-parse HEAD)" >>"$CALLS/log"
sleep 0.1
`

// chaos counts what came of killing drivers. Every measure is taken from the
// agents' own log, from git or from the process table, and none from the journal.
type chaos struct {
	random *rand.Rand
	// span is how long a driver may live.
	span            time.Duration
	kills, maxKills int

	commits, drafts, calls, cutOff int
	// commitsLost and draftsLost were logged by an implementer, and are not under the close tag.
	commitsLost, draftsLost int
	// repeated are calls that asked a question which an earlier call had answered.
	repeated int
	// left are processes that were alive ten seconds after their driver.
	left int
}

// TestChaos kills drivers at SCRUM_TEST_KILLS random moments. SCRUM_TEST_SEED
// picks the moments, though not what a driver has got to by then.
func TestChaos(t *testing.T) {
	maxKills, _ := strconv.Atoi(os.Getenv("SCRUM_TEST_KILLS"))
	if maxKills <= 0 || runtime.GOOS != "linux" {
		t.Skip("runs on Linux, with SCRUM_TEST_KILLS set to a number of kills")
	}
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("SCRUM_TEST_SEED"), "1"), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	began := time.Now()
	steadyStage(t).scrum(t, 0, steadyGoal)
	c := &chaos{random: rand.New(rand.NewPCG(seed, 0)), span: time.Since(began) / 3, maxKills: maxKills}

	sprints := 0
	for c.kills < c.maxKills && !t.Failed() {
		sprints++
		t.Run(fmt.Sprint("sprint ", sprints), c.sprint)
	}
	t.Logf("seed %d: %d kills in %d sprints, which cut off %d calls", seed, c.kills, sprints, c.cutOff)
	t.Logf("commits lost: %d of %d", c.commitsLost, c.commits)
	t.Logf("uncommitted files lost: %d of %d", c.draftsLost, c.drafts)
	t.Logf("finished calls repeated: %d of %d", c.repeated, c.calls)
	t.Logf("processes left: %d", c.left)
	if c.commitsLost+c.draftsLost+c.repeated+c.left > 0 {
		t.Error("all of these must be zero")
	}
}

func (c *chaos) sprint(t *testing.T) {
	s := steadyStage(t)
	s.env = append(s.env, "PACE=0.08")
	gittest.Write(t, s.dir, gittest.Files{"agent/trail": trail})
	for c.drive(t, s) {
		c.kills++
		// Half of the next drivers start while the last one's processes are still ending.
		if c.random.IntN(2) == 0 {
			c.left += len(s.survivors())
		}
	}
	c.left += len(s.survivors())
	c.measure(t, s)
	if landings := s.landings(t); landings != steadyLandings {
		t.Errorf("the landings are:\n%s", landings)
	}
	s.checkWhole(t)
}

// drive runs one driver, and reports whether it was killed before it had closed the sprint.
func (c *chaos) drive(t *testing.T, s *stage) (wasKilled bool) {
	// The git of a killed driver may be writing the first event.
	if s.gitSays(t, "for-each-ref", "refs/scrum/sprint-1/journal") == "" {
		c.left += len(s.survivors())
	}
	driver := s.command("scrum", "resume")
	if s.gitSays(t, "for-each-ref", "refs/scrum/sprint-1/journal") == "" {
		driver = s.command("scrum", steadyGoal)
	}
	var out bytes.Buffer
	driver.Stdout, driver.Stderr, driver.SysProcAttr = &out, &out, &syscall.SysProcAttr{Setsid: true}
	if err := driver.Start(); err != nil {
		t.Fatal(err)
	}
	if c.kills < c.maxKills {
		pidOrGroup := []int{driver.Process.Pid, -driver.Process.Pid}[c.random.IntN(2)]
		life := time.Duration(c.random.Float64() * float64(c.span))
		defer time.AfterFunc(life, func() { _ = syscall.Kill(pidOrGroup, syscall.SIGKILL) }).Stop()
	}
	if err := driver.Wait(); err != nil && !killed(driver.ProcessState) {
		t.Fatalf("%q: %v\n%s", driver.Args, err, &out)
	}
	return killed(driver.ProcessState)
}

func (c *chaos) measure(t *testing.T, s *stage) {
	questions, repeats := s.answered(t)
	c.calls, c.repeated = c.calls+len(questions), c.repeated+len(repeats)
	if len(repeats) > 0 {
		t.Errorf("repeated: %q", repeats)
	}
	tagged := s.gitSays(t, "rev-list", "--objects", steadyTag) + "\n"
	for _, line := range s.logged(t) {
		lost := 0
		if (line[0] == "committed" || line[0] == "wrote") && !strings.Contains(tagged, line[1]+"\n") {
			t.Errorf("lost: %s", line[1])
			lost = 1
		}
		switch line[0] {
		case "committed":
			c.commits, c.commitsLost = c.commits+1, c.commitsLost+lost
		case "wrote":
			c.drafts, c.draftsLost = c.drafts+1, c.draftsLost+lost
		case "start":
			c.cutOff++
		case "end":
			c.cutOff--
		}
	}
}
