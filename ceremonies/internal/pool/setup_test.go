package pool_test

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// generatedClient is a project whose setup makes deps/client from a.txt, unless that is there already.
func generatedClient(t *testing.T, jobs int) *project {
	t.Helper()
	p := newProject(t, config.Config{MaxJobs: jobs, Workspace: config.Workspace{
		Setup: `echo run >> "$S/runs"; mkdir -p deps; [ -e deps/client ] || cp *.txt deps/client`, Keep: []string{"deps", "target"},
	}})
	p.Base = p.Commit("Ignore", gittest.Files{".gitignore": "deps\ntarget\n"})
	return p
}

func (p *project) setups() int { return len(strings.Fields(p.Read("runs"))) }

func TestACheckGetsTheSetupOfItsOwnTree(t *testing.T) {
	t.Parallel()
	p := generatedClient(t, 1)
	same(t, "the base's client", p.Passes(p.Base, "mkdir target; touch target/CACHEDIR.TAG; echo built > target/cache; cat deps/client"), "a")
	changed := p.Commit("Schema", gittest.Files{"a.txt": "changed\n"})
	same(t, "the new client, and the cache", p.Passes(changed, "cat deps/client target/cache"), "changed\nbuilt")
	p.restart()
	documented := p.Commit("Documents", gittest.Files{"sprints/sprint-1/plan.md": "plan\n"})
	same(t, "the client of the same product", p.Passes(documented, "cat deps/client"), "changed")
	same(t, "setups", p.setups(), 2)
	same(t, "the base's client again", p.Passes(p.Base, "cat deps/client target/cache"), "a\nbuilt")
}

func TestACacheThatTheSetupWritesToIsRemoved(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{MaxJobs: 1, Workspace: config.Workspace{
		Setup: `[ ! -e schem? ] || [ -e deps/client ] || { mkdir -p deps; cp schem? deps/client; }`, Keep: []string{"deps"},
	}})
	p.Passes(p.Commit("Ignore", gittest.Files{".gitignore": "deps\n"}), "mkdir deps; touch -t 202001010000 deps/CACHEDIR.TAG deps")
	for _, schema := range []string{"first", "second"} {
		same(t, "client", p.Passes(p.Commit("Schema", gittest.Files{"schema": schema}), "cat deps/client"), schema)
	}
}

func TestWhatACheckKeptServesOnlyItsOwnTreeUnlessItIsACache(t *testing.T) {
	t.Parallel()
	const generate = `mkdir -p gen target; touch target/CACHEDIR.TAG; for dir in gen target; do [ -e $dir/client ] || cp a.txt $dir/client; done; cat gen/client target/client`
	for _, setup := range []string{"", "true"} {
		p := newProject(t, config.Config{MaxJobs: 1, Workspace: config.Workspace{Setup: setup, Keep: []string{"gen", "target"}}})
		base := p.Commit("Ignore", gittest.Files{".gitignore": "gen\ntarget\n"})
		p.Passes(base, generate)
		same(t, "on the same tree", p.Passes(base, "cat gen/client"), "a")
		same(t, "on another", p.Passes(p.Commit("Schema", gittest.Files{"a.txt": "changed\n"}), generate), "changed\na")
	}
}

func TestAStorysSetupOutlastsAnExperimentOnIt(t *testing.T) {
	t.Parallel()
	p := generatedClient(t, 2)
	p.Passes(p.Base, "true")
	p.Passes(p.Commit("Experiment", gittest.Files{"a.txt": "changed\n"}), "true")
	p.Passes(p.Base, "true")
	same(t, "setups", p.setups(), 2)
}

func TestAMutantFailsOnItsStorysSetupAndPassesOnlyOnItsOwn(t *testing.T) {
	t.Parallel()
	p := generatedClient(t, 1)
	p.Passes(p.Base, "true")
	mutant := p.Commit("Mutant", gittest.Files{"a.txt": "broken\n"})
	for i, script := range []string{"grep -qx a a.txt", "grep -qx a deps/client"} {
		check := p.CheckOf(mutant, script)
		check.ExpectFailure = true
		same(t, "passed: "+script, p.Check(check).Passed(), false)
		same(t, "setups after: "+script, p.setups(), i+1)
	}
}

func TestMutantsShareTheirStorysSetupAndNoCheckUsesItAfterThem(t *testing.T) {
	t.Parallel()
	for _, keep := range [][]string{{"deps"}, nil} {
		p := newProject(t, config.Config{MaxJobs: 2, Workspace: config.Workspace{
			Setup: `cat a.txt >> "$S/runs"; mkdir -p deps; cp a.txt deps/client`, Keep: keep,
		}})
		story := p.Commit("Ignore", gittest.Files{".gitignore": "deps\n"})
		for _, content := range []string{"survives", "noticed"} {
			p.Git("reset", "--hard", string(story))
			check := p.CheckOf(p.Commit("Mutant", gittest.Files{"a.txt": content + "\n"}), "touch deps/damage; ! grep noticed a.txt")
			check.ExpectFailure = true
			same(t, "passed", p.Check(check).Passed(), content == "survives")
		}
		same(t, "the files that setups ran on", p.Read("runs"), "a\nsurvives")
		same(t, "what the story's check finds", p.Passes(story, "ls deps"), "client")
	}
}

func TestAMutantWhoseSetupNeedsTheNetworkKeepsItsFirstResult(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Workspace: config.Workspace{
		Setup: `grep -qx a a.txt || { cat a.txt; exit 1; }; touch built`,
	}})
	for complaint, passes := range map[string]bool{"Could not resolve host": true, "syntax error": false} {
		p.Git("reset", "--hard", string(p.Base))
		check := p.CheckOf(p.Commit("Mutant", gittest.Files{"a.txt": complaint + "\n"}), "[ -e built ]")
		check.ExpectFailure = true
		same(t, "passed after "+complaint, p.Check(check).Passed(), passes)
	}
}

func TestAgentsAreToldOfAStaleSetupOrGetAFreshOne(t *testing.T) {
	t.Parallel()
	p := generatedClient(t, 1)
	expect := func(role roles.Role, client string, told bool) {
		t.Helper()
		c := p.Reviewer("cat deps/client -")
		c.Role = role
		report := p.Call(c).Report
		same(t, "client of the "+string(role), strings.SplitAfter(report, "\n")[0], client)
		same(t, "hint for the "+string(role), strings.Contains(report, "last ran on another commit"), told)
	}
	expect(roles.Critic, "a\n", false)
	p.Base = p.Commit("Schema", gittest.Files{"a.txt": "changed\n"})
	expect(roles.Critic, "a\n", true)
	expect(roles.Verifier, "changed\n", false)
	p.Call(p.Implementer("echo mine > deps/client"))
	expect(roles.Auditor, "changed\n", false)
}
