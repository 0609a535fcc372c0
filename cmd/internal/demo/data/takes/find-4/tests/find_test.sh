todo add buy milk
todo add fix the tap

expect "find shows a task under its own number" "2 [ ] fix the tap" "$(todo find tap)"
expect "find is silent without a match" "exit 0" "$(todo find cheese 2>&1; echo "exit $?")"
expect "find takes brackets as text" "exit 0" "$(todo find '[x]' 2>&1; echo "exit $?")"
expect "find needs a text" "todo: find needs a text
exit 2" "$(todo find 2>&1; echo "exit $?")"
