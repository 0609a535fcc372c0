// Package estimate forecasts what a sprint will cost and how long it will take,
// from what earlier sprints took.
package estimate

import (
	"cmp"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Estimate is what a sprint is likely to take, and what that rests on.
type Estimate struct {
	// USD is the whole sprint's, what is spent included, and UnpricedTokens the same for calls without a price.
	USD            float64 `json:"usd"`
	UnpricedTokens int64   `json:"unpriced_tokens,omitempty"`
	// Unpriced means that some calls have had or will have no price, which USD leaves out.
	Unpriced bool `json:"unpriced,omitempty"`
	// Time is what remains, without waiting for the user, a rate limit or a pull request.
	Time config.Duration `json:"time"`

	// Sprints and Stories are the earlier ones that it goes by.
	Sprints        int             `json:"sprints"`
	Stories        int             `json:"stories"`
	RoundsPerStory float64         `json:"rounds_per_story"`
	CheckTime      config.Duration `json:"check_time"`
	// FromHistory are the roles ahead that have a cost in those sprints, with
	// the same agent and model, and FromDefaults the others.
	FromHistory  []roles.Role `json:"from_history"`
	FromDefaults []roles.Role `json:"from_defaults"`
}

// usualCheckTime stands in where the checks have never passed here.
const usualCheckTime = config.Duration(time.Minute)

// Forecast is the sprint's likely total in dollars.
func Forecast(s sprints.State) float64 { return Cost(s).USD }

// StoryCost is the part of the Forecast that a story has yet to spend.
func StoryCost(s sprints.State, story *sprints.Story) float64 {
	return expectedCost(s, jobsOn(story.ID, s.CallsAhead(story))).USD
}

// LeastBudget is the Forecast, and what the last implementer and the calls that
// close the sprint must be able to reserve beyond what they are likely to cost.
func LeastBudget(s sprints.State) float64 {
	last := closingJobs(s)
	ahead := jobsAhead(s)
	if i := slices.IndexFunc(ahead, func(assignee calls.Assignee) bool { return assignee.Role == roles.Implementer }); i >= 0 {
		last = append(last, ahead[i])
	}
	least := calls.Cost{USD: Forecast(s)}
	for _, assignee := range last {
		least = least.Plus(calls.Cost{USD: max(s.Budget().Likely(assignee.Role).USD-expected(s, assignee).cost.USD, 0)})
	}
	return least.USD
}

// Of estimates the cost and the time. For the time it runs the scheduler over the whole plan.
func Of(s sprints.State) Estimate {
	e := Cost(s)
	e.Time = simulate(s)
	for _, assignee := range closingJobs(s) {
		e.Time += expected(s, assignee).time
	}
	return e
}

// Cost leaves the time out, and so needs no designs.
func Cost(s sprints.State) Estimate {
	ahead, past := jobsAhead(s), s.Experience
	total := s.Calls.Spent().Total().Plus(expectedCost(s, ahead))
	e := Estimate{
		USD: total.USD, UnpricedTokens: total.Tokens, Unpriced: s.Calls.Spent().Unpriced > 0,
		Sprints: past.Sprints, Stories: past.Stories, RoundsPerStory: roundsPerStory(past), CheckTime: checkTime(s),
		FromHistory: []roles.Role{}, FromDefaults: []roles.Role{},
	}
	called, guessed := map[roles.Role]bool{}, map[roles.Role]bool{}
	for _, assignee := range ahead {
		job := expected(s, assignee)
		called[assignee.Role] = true
		guessed[assignee.Role] = guessed[assignee.Role] || job.guessed
		e.Unpriced = e.Unpriced || job.unpriced
	}
	for _, role := range roles.All() {
		if guessed[role] {
			e.FromDefaults = append(e.FromDefaults, role)
		} else if called[role] {
			e.FromHistory = append(e.FromHistory, role)
		}
	}
	return e
}

// jobsAhead lists the jobs that are running, or are needed for the sprint to close.
func jobsAhead(s sprints.State) []calls.Assignee {
	jobs := immutable.Map(s.Calls.Running, func(call calls.Call) calls.Assignee { return call.Assignee })
	for _, story := range s.Stories {
		jobs = append(jobs, jobsOn(story.ID, s.CallsAhead(story))...)
	}
	return append(jobs, closingJobs(s)...)
}

func closingJobs(s sprints.State) []calls.Assignee {
	after := roles.Implementer
	if s.Audited() {
		after = roles.Auditor
	}
	return jobsOn("", append(s.Closers(after), measurersAhead(s)...))
}

func jobsOn(story backlog.StoryID, called []roles.Role) []calls.Assignee {
	return immutable.Map(called, func(role roles.Role) calls.Assignee { return calls.Assignee{Role: role, Story: story} })
}

// expectation is what a job is likely to take, over all its calls.
type expectation struct {
	cost              calls.Cost
	time              config.Duration
	guessed, unpriced bool
}

// expected goes by the earlier work of whoever would take the job, and this
// sprint's own calls. What another agent or model cost says nothing of this one.
func expected(s sprints.State, assignee calls.Assignee) expectation {
	scaled := func(cost calls.Cost, elapsed config.Duration, by float64) expectation {
		return expectation{cost: calls.Cost{USD: cost.USD * by, Tokens: int64(float64(cost.Tokens) * by)}, time: elapsed.Times(by)}
	}
	route := s.Calls.Routes(s.Config, assignee, s.Story(assignee.Story).Hints())[0]
	i := sampleIndex(s.Experience, assignee.Role, route.Name, route.Agent.Model)
	usual := scaled(s.Budget().Likely(assignee.Role), config.Duration(assignee.Role.Profile().UsualTime), callsPerJob(s.Experience, assignee.Role))
	if i < 0 {
		usual.guessed = true
		return usual
	}
	sample := s.Experience.Samples[i]
	all := sample.Cost.Spend().Join(s.Calls.Spend[assignee.Role])
	job := scaled(all.Cost, all.Elapsed, atLeastOnce(sample.Cost.Calls, sample.Jobs)/float64(max(all.Calls, 1)))
	if all.Unpriced == all.Calls && all.Tokens == 0 {
		// Calls that reported neither a price nor tokens tell only their time.
		job.cost, job.guessed = usual.cost, true
		return job
	}
	job.unpriced = all.Unpriced > 0
	return job
}

func expectedCost(s sprints.State, jobs []calls.Assignee) (sum calls.Cost) {
	for _, assignee := range jobs {
		sum = sum.Plus(expected(s, assignee).cost)
	}
	return sum
}

// Needs is the budget that would see the sprint through. That can be more than
// its Forecast, because a call that turns out cheap has to reserve all the same.
func Needs(s sprints.State) float64 {
	reserved := s.Calls.Spent().Total()
	for _, assignee := range jobsAhead(s) {
		reserved = reserved.Plus(s.Budget().Likely(assignee.Role))
	}
	return max(reserved.USD, Forecast(s))
}

// Shortfall explains why a call of the role is not funded, and what budget the sprint needs.
func Shortfall(s sprints.State, role roles.Role) string {
	return s.Request(calls.Assignee{Role: role}).Shortfall(Needs(s))
}

// measurersAhead has a call for each phase that is still to be left through a judged gate.
func measurersAhead(s sprints.State) []roles.Role {
	var calls []roles.Role
	for _, phase := range phases.All() {
		judged := slices.ContainsFunc(s.Gates().Of(phase), func(gate gates.Gate) bool { return gate.Enforced && gate.Judged() })
		if judged && phase != phases.Iterate && !s.Phase.After(phase) {
			calls = append(calls, roles.GateMeasurer)
		}
	}
	return calls
}

// Room is how many stories of usual cost the budget has room for, and at least one.
func Room(s sprints.State) int {
	free := s.Budget().Left().USD - s.Budget().Likely(append(measurersAhead(s), roles.ProductOwner, roles.Auditor, roles.RetroWriter)...).USD
	room := roomInTokens(s)
	if needs := StoryNeeds(s); needs > 0 {
		room = min(room, free/needs)
	}
	return int(max(min(room, backlog.MaxStories), 1))
}

// StoryNeeds is what one more story would add to the sprint's Needs.
func StoryNeeds(s sprints.State) float64 {
	roles := s.CallsAhead(&sprints.Story{})
	return max(s.Budget().Likely(roles...).USD, expectedCost(s, jobsOn("", roles)).USD)
}

// roomInTokens is Room for the roles that a subscription covers.
func roomInTokens(s sprints.State) float64 {
	var perStory int64
	for _, role := range s.CallsAhead(&sprints.Story{}) {
		if s.Budget().FlatRate(role) {
			perStory += max(calls.TokensFor(role.Profile().UsualUSD), s.Budget().Likely(role).Tokens)
		}
	}
	if perStory == 0 {
		return backlog.MaxStories
	}
	return float64(s.Budget().Left().Tokens) / float64(perStory)
}

// checkTime is that of one run of the checks: in earlier sprints, or else on the base.
func checkTime(s sprints.State) config.Duration {
	if past := s.Experience; past.CheckRuns > 0 {
		return past.CheckTime / config.Duration(past.CheckRuns)
	}
	if results, green := s.Green(s.BaseProduct); green {
		return results.Elapsed()
	}
	return usualCheckTime
}

// laneTime is how long the story takes to reach the merge queue.
func laneTime(s sprints.State, story *sprints.Story) (sum config.Duration) {
	ahead := s.CallsAhead(story)
	takes := func(role roles.Role) config.Duration {
		if !slices.Contains(ahead, role) {
			return 0
		}
		return expected(s, calls.Assignee{Role: role, Story: story.ID}).time
	}
	check, p := checkTime(s), s.PipelineFor(story)
	slots := max(s.Config.MaxJobs, 1)
	ends := map[pipeline.Step]config.Duration{}
	for _, rule := range p.Steps {
		var start, length config.Duration
		for _, step := range rule.After {
			start = max(start, ends[step])
		}
		callers := pipeline.Results{Pipeline: p}.CallsFor(rule)
		for _, role := range callers {
			length = max(length, takes(role)*config.Duration((len(callers)+slots-1)/slots))
		}
		if len(callers) == 0 && slices.Contains(ahead, roles.Implementer) {
			// A step of the program's own runs the checks once in each round.
			length = check.Times(roundsPerStory(s.Experience))
		}
		if rule.Probe && length > 0 {
			length = max(length, min(check.Times(float64(s.Config.Proof.Mutants)), s.Config.Proof.Time))
		}
		ends[rule.Step] = start + length
		sum = max(sum, ends[rule.Step])
	}
	return takes(roles.TechLead) + takes(roles.Implementer) + sum
}

// simulate has the scheduler run the lanes on a clock of its own, as if the
// budget had no end and the user had answered every question.
func simulate(s sprints.State) (now config.Duration) {
	takes := make(map[backlog.StoryID]config.Duration, len(s.Stories))
	for _, story := range s.Stories {
		takes[story.ID] = laneTime(s, story)
	}
	stage := unconstrained(s)
	type lane struct {
		story        backlog.StoryID
		began, ready config.Duration
	}
	var lanes []lane
	for {
		active := immutable.Map(lanes, func(l lane) backlog.StoryID { return l.story })
		for _, id := range stage.Dispatch(active) {
			// Each story runs once, even in a damaged journal that lists it twice.
			if length, waiting := takes[id]; waiting {
				lanes = append(lanes, lane{story: id, began: now, ready: now + length})
				delete(takes, id)
			}
		}
		if len(lanes) == 0 {
			return now
		}
		slices.SortStableFunc(lanes, func(a, b lane) int { return cmp.Compare(a.ready, b.ready) })
		next := lanes[0]
		// The queue takes one at a time, and checks a merge if the tip has moved under it.
		moved := now > next.began
		now = max(now, next.ready)
		lanes = lanes[1:]
		if moved && s.Story(next.story).Output.IsCode() {
			now += checkTime(s)
		}
		takeAsLanded(stage.Story(next.story), s.Tip)
	}
}

// unconstrained returns a copy of the state, with stories of its own, in which
// only other stories keep one from starting.
func unconstrained(s sprints.State) sprints.State {
	s.Stops = nil
	s.Config.Budget = config.Budget{USD: 1e18, Tokens: 1 << 62}
	s.Config.Parallel = min(s.Config.Parallel, s.Config.MaxJobs)
	s.Stories = slices.Clone(s.Stories)
	for i, shared := range s.Stories {
		story := *shared
		story.Design = cmp.Or(story.Design, &sprints.Design{})
		if story.Dropped {
			takeAsLanded(&story, s.Tip)
		}
		s.Stories[i] = &story
	}
	return s
}

func takeAsLanded(story *sprints.Story, tip sprints.Hash) {
	story.Dropped = false
	story.Rounds = []sprints.Round{{Landing: tip}}
}
