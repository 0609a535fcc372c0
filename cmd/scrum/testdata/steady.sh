# An override of every role, for the stories US-1 and US-2:US-1, that answers by
# what it is shown and not by how often it was called. However often its calls
# are cut off, the critic sends US-2 back once, and the audit reopens US-1 once.
#
# It adds to the log "asked NAME QUESTION", where two calls have the same
# question only if the second could learn nothing that the first did not.
# A call takes $PACE seconds, and an implementer sources agent/trail, if any.

take=$(sed -n 's/^# //p' "src/${story:-US-1}.sh" 2>/dev/null)
if [ "$role" = implementer ]; then
	take=first
	grep -q 'quagga' "$prompt" && take=criticized
	grep -q 'okapi' "$prompt" && take=audited
fi
echo "asked $call $seat/$take" >>"$CALLS/log"
[ -z "$PACE" ] || sleep "$PACE"

case $seat/$take in
implementer:*)
	printf 'echo "%s"\n# %s\n' "$story" "$take" >"src/$story.sh"
	printf '[ "$(sh "src/%s.sh")" = "%s" ]\n' "$story" "$story" >"tests/${story}_test.sh"
	[ -e "$WORK/agent/trail" ] && . "$WORK/agent/trail"
	[ -z "$(git status --porcelain)" ] || commit || exit 1
	claim
	;;
critic:US-2/first) say '- HIGH: It forgets the quagga.' '' RESULT_critic=HAS_FINDINGS_0_1 ;;
sprint-auditor/first) say '- AC-1.1: MISSED — no okapi' '- AC-2.1: DELIVERED — ran it' '' RESULT_sprint-auditor=FAIL ;;
esac
