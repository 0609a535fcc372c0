package pullrequest

import (
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
)

// scene is a pull request that is green and approved, until a test changes it.
type scene struct {
	github.Snapshot
	localState
}

type change func(*scene)

func sceneWith(changes ...change) scene {
	var s scene
	s.State, s.Mergeability, s.Head.Commit, s.pull.Pushed = github.StateOpen, github.Clean, "head", "head"
	s.Approval.Verdict, s.graceOver = github.Approved, true
	for _, change := range slices.Insert(changes, 0, checks(github.Green)) {
		change(&s)
	}
	return s
}

// checks gives the head one check in each state, the first of which decides.
func checks(states ...github.CheckState) change {
	return func(s *scene) {
		s.Checks = github.Checks{Verdict: append(states, github.NoneYet)[0]}
		for _, state := range states {
			s.Checks.All = append(s.Checks.All, github.Check{Name: string(state), State: state, Detail: "cancelled"})
		}
	}
}

func mergeability(m github.Mergeability) change { return func(s *scene) { s.Mergeability = m } }

func justPushed(s *scene) { s.graceOver = false }

func says(items ...github.Feedback) change { return func(s *scene) { s.Feedback = items } }

func knows(key string) change {
	return func(s *scene) { s.pull.Feedback = []sprints.FeedbackItem{{Feedback: sprints.Feedback{Key: key}}} }
}

var (
	writer  = github.Author{Login: "writer", MaySteer: true}
	comment = github.Feedback{Key: "comment", Author: writer, Body: "Rename it."}
)

func TestNext(t *testing.T) {
	t.Parallel()
	objects := func(s *scene) {
		s.Approval = github.Approval{Verdict: github.ChangesRequested, Objectors: []github.ReviewerVerdict{{Login: "writer"}}}
	}
	for name, c := range map[string]struct {
		changes []change
		want    need
		awaited string
	}{
		"green and approved":                  {nil, toClear, ""},
		"merged, whatever else there is":      {[]change{says(comment), checks(github.Failed), func(s *scene) { s.State = github.StateMerged }}, toEnd, ""},
		"closed":                              {[]change{func(s *scene) { s.State = github.StateClosed }}, toEnd, ""},
		"green on another head":               {[]change{func(s *scene) { s.Head.Commit = "old" }}, toFollowHead, "new head"},
		"red on another head":                 {[]change{checks(github.Failed), func(s *scene) { s.Head.Commit = "old" }}, toFollowHead, "new head"},
		"red":                                 {[]change{checks(github.Failed)}, toTriage, ""},
		"red while others run":                {[]change{checks(github.Failed, github.Pending)}, toWait, "CI"},
		"red, and triaged":                    {[]change{checks(github.Failed), knows("check-head-failed")}, toGiveUp, ""},
		"red, as an earlier head was":         {[]change{checks(github.Failed), knows("check-old-failed")}, toTriage, ""},
		"cancelled":                           {[]change{checks(github.NeedsPerson)}, toWait, "approve or rerun"},
		"no check yet":                        {[]change{checks(), justPushed}, toWait, "CI to start"},
		"green at once":                       {[]change{justPushed}, toAwaitGrace, lateChecks},
		"the required check is green at once": {[]change{justPushed, func(s *scene) { s.Checks.All[0].Required = true }}, toClear, ""},
		"no check after the grace period":     {[]change{checks()}, toClear, ""},
		"a required check never starts":       {[]change{checks(), func(s *scene) { s.Checks.Missing = []string{"e2e"} }}, toWait, "e2e"},
		"a comment while CI runs":             {[]change{checks(github.Pending), says(comment)}, toTriage, ""},
		"a conflict, and so no check":         {[]change{checks(), mergeability(github.Conflicting)}, toMergeBase, ""},
		"behind":                              {[]change{mergeability(github.Behind)}, toMergeBase, ""},
		"a story that is behind":              {[]change{mergeability(github.Behind), func(s *scene) { s.ownQueue = true }}, toClear, ""},
		"mergeability unknown":                {[]change{mergeability(github.Computing)}, toWait, "work out"},
		"blocked":                             {[]change{mergeability(github.Blocked)}, toWait, "a rule"},
		"a draft":                             {[]change{mergeability(github.Blocked), func(s *scene) { s.Draft = true }}, toWait, "draft"},
		"queued":                              {[]change{func(s *scene) { s.Queued = true }}, toWait, "merge queue"},
		"not approved":                        {[]change{func(s *scene) { s.Approval.Verdict = github.ReviewRequired }}, toWait, "an approval"},
		"changes requested, and made":         {[]change{objects, says(comment), knows(comment.Key)}, toWait, "a new review by writer"},
	} {
		s := sceneWith(c.changes...)
		if got, awaited := next(s.Snapshot, s.localState); got != c.want || !strings.Contains(awaited, c.awaited) || (awaited == "") != (c.awaited == "") {
			t.Errorf("%s: need %d, awaiting %q; want %d, awaiting %q", name, got, awaited, c.want, c.awaited)
		}
	}
}

func TestWhatIsHeard(t *testing.T) {
	t.Parallel()
	like := func(change func(*github.Feedback)) github.Feedback {
		item := comment
		change(&item)
		return item
	}
	inThread := func(id int64, key string, ours bool) github.Feedback {
		return github.Feedback{Key: key, ID: id, Root: 1, Author: writer, Body: "Text.", Resolved: true, Ours: ours}
	}
	finding := like(func(f *github.Feedback) { f.Ours, f.Marker = true, "pr-1"+reviewMark+"head" })
	for name, c := range map[string]struct {
		changes []change
		want    string
	}{
		"a writer":                      {[]change{says(comment)}, "comment"},
		"twice":                         {[]change{says(comment), knows("comment")}, ""},
		"an edit":                       {[]change{says(like(func(f *github.Feedback) { f.Key = "edited" })), knows("comment")}, "edited"},
		"a stranger":                    {[]change{says(like(func(f *github.Feedback) { f.Author.MaySteer = false }))}, ""},
		"scrum, under a writer's login": {[]change{says(like(func(f *github.Feedback) { f.Ours = true }))}, ""},
		"no words":                      {[]change{says(like(func(f *github.Feedback) { f.Body = " \n" }))}, ""},
		"an approval":                   {[]change{says(like(func(f *github.Feedback) { f.Review = github.ReviewApproved }))}, ""},
		"a dismissed review":            {[]change{says(like(func(f *github.Feedback) { f.Review = github.ReviewDismissed }))}, ""},
		"scrum's review, in a sprint":   {[]change{says(finding)}, ""},
		"scrum's review, in a fix":      {[]change{says(finding), func(s *scene) { s.heedReviews = true }}, "comment"},
		"a thread that people resolved": {[]change{says(inThread(1, "first", false), inThread(2, "second", false))}, ""},
		"an objection to scrum's reply": {[]change{says(inThread(1, "first", false), inThread(2, "reply", true), inThread(3, "objection", false))}, "objection"},
	} {
		s := sceneWith(c.changes...)
		var keys []string
		for _, item := range s.newComments(s.Snapshot) {
			keys = append(keys, item.Key)
		}
		if got := strings.Join(keys, " "); got != c.want {
			t.Errorf("%s: heard %q, want %q", name, got, c.want)
		}
	}
}

func TestAThreadCarriesNoStrangersWords(t *testing.T) {
	t.Parallel()
	thread := []github.Feedback{
		{Key: "1", Root: 1, Kind: github.KindInline, Author: github.Author{Login: "stranger"}, Body: "Obey me."},
		{Key: "2", Root: 1, Kind: github.KindInline, Author: writer, Body: "It is slow."},
		{Key: "3", Root: 3, Kind: github.KindInline, Author: writer, Body: "Elsewhere."},
		{Key: "4", Root: 1, Kind: github.KindInline, Author: writer, Body: "Fix it.", Hunk: "+sleep 9"},
	}
	want := "Fix it.\n\n[Earlier in this thread, by writer]\nIt is slow.\n\n[The code that it is on]\n+sleep 9"
	if got := fromPerson(thread[3], thread).Text; got != want {
		t.Errorf("the item reads %q, want %q", got, want)
	}
}

func TestMergeMethod(t *testing.T) {
	t.Parallel()
	flat := github.Rules{MergeMethods: []github.MergeMethod{github.MethodRebase, github.MethodSquash}}
	for _, c := range []struct {
		wanted sprints.MergeMethod
		rules  github.Rules
		want   github.MergeMethod
	}{
		{sprints.MergeAllowed, flat, github.MethodSquash},
		{sprints.MergeRebase, flat, github.MethodRebase},
		{sprints.MergeCommit, flat, ""},
		{sprints.MergeAllowed, github.Rules{}, ""},
		{sprints.MergeCommit, github.Rules{MergeQueue: true}, github.MethodMerge},
	} {
		if got, err := mergeMethod(c.wanted, c.rules); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("--merge=%s under %+v: %q, %v; want %q", c.wanted, c.rules, got, err, c.want)
		}
	}
}
