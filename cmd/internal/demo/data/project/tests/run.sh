# Runs every tests/*_test.sh on an empty list, and prints TAP.
export TODO_FILE=todo.test.txt
count=0
failed=0

todo() { sh ./todo "$@"; }

# expect NAME WANTED GOT
expect() {
	count=$((count + 1))
	if [ "$2" = "$3" ]; then
		echo "ok $count - $1"
	else
		failed=$((failed + 1))
		printf 'not ok %s - %s\n# wanted: %s\n# got:    %s\n' "$count" "$1" "$2" "$3"
	fi
}

for test in tests/*_test.sh; do
	: >"$TODO_FILE"
	. "./$test"
done
echo "1..$count"
echo "# $count tests, $failed failed"
[ "$failed" -eq 0 ]
