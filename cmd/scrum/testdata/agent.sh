# A scripted `command` agent that plays every role well: sh agent.sh WORK.
#
# A call is named ROLE:STORY@N, or ROLE@N without a story; N counts that role's
# calls on that story, nudges included. In WORK/calls it leaves:
#
#   NAME          its prompt
#   NAME.started  its process id, once the prompt is saved
#   NAME.ended    unless it was killed
#   log           the lines "start NAME", "start NAME nudge" and "end NAME"
#
# A test overrides calls with a shell file in WORK/agent. The first that exists
# of ROLE:STORY@N, ROLE:STORY, ROLE@N and ROLE is sourced in the worktree, and
# then of the same with "panel" for the five voters. Unless the file ends the
# call, with say, claim, rule or exit, the good agent carries on after it.

WORK=$1 CALLS=$1/calls role=$SCRUM_ROLE story=$SCRUM_STORY cost=0 n=1
seat=$role${story:+:$story}
while [ -e "$CALLS/$seat@$n" ]; do n=$((n + 1)); done
call=$seat@$n prompt=$CALLS/$seat@$n

# see_it_through keeps a stop signal from coming between a verdict, which the
# product would keep, and the log's "end".
see_it_through() {
	trap '' INT TERM
}

# say LINE... reports the lines, and ends the call.
say() {
	see_it_through
	printf '%s\n' "$@"
	exit 0
}

# await FILE... waits for files, and gives up when the test is over.
await() {
	for file; do
		until [ -e "$file" ]; do
			[ -d "$CALLS" ] || exit 1
			sleep 0.05
		done
	done
}

sprint_branch() {
	git for-each-ref --count=1 --format='%(refname:short)' "refs/heads/$SCRUM_SPRINT-*"
}

# landed STORY waits until that story's script is on the sprint branch. It looks
# in the user's repository, since the call's own has the branch as it was.
landed() {
	until git -C "$WORK/repo" cat-file -e "$(sprint_branch):src/$1.sh" 2>/dev/null; do
		[ -d "$CALLS" ] || exit 1
		sleep 0.1
	done
}

# incoming prints the commit that the prompt says to merge.
incoming() {
	sed -n 's/.*git merge \([0-9a-f]\{40\}\).*/\1/p' "$prompt" | head -n 1
}

# commit commits all that has changed.
commit() {
	git add -A >&2 && git commit -qm "${1:-Add $story}" >&2
}

# build writes the story's script and its test, a little differently each time.
build() {
	printf 'echo "%s"\n# take %s\n' "$story" "$n" >"src/$story.sh"
	printf '[ "$(sh "src/%s.sh")" = "%s" ]\n' "$story" "$story" >"tests/${story}_test.sh"
}

# claim [VERDICT [FIELD...]] ends an implementer's call with its closing block.
claim() {
	see_it_through
	echo "RESULT_implementer-$story=${1:-DONE}"
	[ $# -gt 1 ] && shift && say "$@"
	say '  commits=1' '  build-exit=0' '  test-exit=0' '  test-summary="2/2 passed"' "  git-log-evidence=\"Add $story\""
}

# rule RULING [LINE...] gives that ruling on each criterion that the prompt's
# format lists, and ends the call with the lines.
rule() {
	sed -n -E "s/^- ([^ ]+): <(verdict|ruling)> .*/- \\1: $1 — ran it/p" "$prompt"
	shift
	say "$@"
}

# triage has US-1, or the pull request's own story, fix each piece of feedback.
# A question gets a reply, thanks get none, and "new lane" in the text gets one.
triage() {
	awk '
		/^## Your report/ { exit }
		/^F[0-9]+, a / { item = substr($1, 1, length($1) - 1); items[++n] = item }
		/\?$/ { ruling[item] = "REPLY: " item " — It is the simplest way." }
		/Thanks/ { ruling[item] = "REPLY: " item " — none" }
		/new lane/ { ruling[item] = "FIX: " item " story=new kind=feature — " item " has a script." }
		END { for (i = 1; item = items[i]; i++) print "- " (item in ruling ? ruling[item] : "FIX: " item " story=US-1 kind=fix — " item " is fixed.") }
	' "$prompt"
	say '' RESULT_pr-triage=DONE
}

# measure [NAME=VALUE...] gives each gate and hop that the prompt's format lists
# a perfect value, or the one named, and ends the call.
measure() {
	for name in $(sed -n -E 's/^- ([^ ]+): <(number|PASS).*/\1/p' "$prompt"); do
		case $name in H?) value=PASS ;; M5) value=0 ;; *) value=100 ;; esac
		for given; do [ "${given%%=*}" != "$name" ] || value=${given#*=}; done
		echo "- $name: $value — counted it"
	done
	say '' RESULT_gate-measurer=MEASURED
}

# vote [ASPECT=BALLOT...] passes each aspect that the prompt's format lists, or
# gives it the ballot, as in 'style=FAIL confidence=0.9', and ends the call.
vote() {
	for aspect in $(sed -n -E 's/^- VOTE: ([^ ]+) <verdict>.*/\1/p' "$prompt"); do
		ballot='PASS confidence=0.8'
		for given; do [ "${given%%=*}" != "$aspect" ] || ballot=${given#*=}; done
		echo "- VOTE: $aspect $ballot — looked at $aspect"
	done
	say '' RESULT_lean-panel=DONE
}

good() {
	case $role in
	product-owner)
		grep -q '^## The scope creep' "$prompt" && say RESULT_product-owner=APPROVED
		cat "$WORK/backlog.md"
		say RESULT_product-owner=READY
		;;
	tech-lead) say "One script and one test for $story." '' "RESULT_tech-lead=DESIGN_READY files=src/$story.sh,tests/${story}_test.sh" ;;
	implementer) build && commit && claim ;;
	verifier) rule PASS '- DOCS: NOT_NEEDED — no API changed' '' RESULT_verifier=PASS ;;
	critic) say RESULT_critic=CLEAN ;;
	lean-panel) vote ;;
	sprint-auditor) rule DELIVERED '' RESULT_sprint-auditor=PASS ;;
	pr-triage) triage ;;
	gate-measurer) measure ;;
	retro) say '- LESSON: Keep stories small.' '' RESULT_retro=DONE ;;
	*) say "RESULT_$role=PASS confidence=0.8" ;;
	esac
}

# An override may set cost, or write the usage file itself.
finish() {
	[ -e "$SCRUM_USAGE_FILE" ] || echo "{\"cost_usd\": $cost}" >"$SCRUM_USAGE_FILE"
	echo "end $call" >>"$CALLS/log"
	: >"$prompt.ended"
}

cat >"$prompt"
echo "start $call${SCRUM_NUDGE:+ nudge}" >>"$CALLS/log"
echo $$ >"$prompt.started"
trap finish EXIT

case $role in
*-verifier) group=panel ;;
*) group=$role ;;
esac
for override in "$call" "$seat" "$role@$n" "$role" "$group:$story@$n" "$group:$story" "$group@$n" "$group"; do
	if [ -e "$WORK/agent/$override" ]; then
		. "$WORK/agent/$override"
		break
	fi
done
good
