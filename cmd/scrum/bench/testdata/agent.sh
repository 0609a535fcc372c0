# The benchmarks' agent: sh agent.sh WORK. An implementer sleeps for the seconds
# in WORK/seconds/STORY and commits, and every other role answers at once.
# WORK/first, if there is one, is sourced before that.

WORK=$1 role=$SCRUM_ROLE story=$SCRUM_STORY
[ ! -e "$WORK/first" ] || . "$WORK/first"
echo '{"cost_usd": 0}' >"$SCRUM_USAGE_FILE"

# rule RULING gives that ruling on each criterion that the prompt's format lists.
rule() {
	sed -n -E "s/^- ([^ ]+): <(verdict|ruling)> .*/- \\1: $1 — ran it/p"
}

case $role in
tech-lead)
	echo "One script and one test."
	echo "RESULT_tech-lead=DESIGN_READY files=src/$SCRUM_SPRINT-$story.sh,tests/$SCRUM_SPRINT-$story.sh"
	;;
implementer)
	read -r seconds <"$WORK/seconds/$story"
	sleep "$seconds"
	file=$SCRUM_SPRINT-$story.sh
	# Each line but the first gives the mutation probe something to break.
	echo "value=$story" >"src/$file"
	for n in 1 2 3; do echo "[ \"\$value\" = $story ] || value=wrong$n"; done >>"src/$file"
	echo "value=; [ ! -e src/$file ] || . ./src/$file; [ \"\$value\" = $story ]" >"tests/$file"
	git add -A >&2 && git commit -qm "Add $story" >&2 || exit 1
	printf '%s\n' "RESULT_implementer-$story=DONE" '  commits=1' '  build-exit=0' '  test-exit=0' \
		'  test-summary="all passed"' "  git-log-evidence=\"Add $story\""
	;;
verifier)
	rule PASS
	printf '%s\n' '- DOCS: NOT_NEEDED — no API changed' '' RESULT_verifier=PASS
	;;
critic) echo RESULT_critic=CLEAN ;;
lean-panel)
	printf -- '- VOTE: %s PASS confidence=0.8 — fine\n' correctness edge-case security regression style
	echo RESULT_lean-panel=DONE
	;;
sprint-auditor)
	rule DELIVERED
	printf '%s\n' '' RESULT_sprint-auditor=PASS
	;;
retro) printf '%s\n' '- LESSON: Keep stories small.' '' RESULT_retro=DONE ;;
*) echo "RESULT_$role=PASS confidence=0.8" ;;
esac
