todo add buy milk
todo add fix the tap

todo done 2
expect "done ticks off the second task" "1 [ ] buy milk
2 [x] fix the tap" "$(todo list)"

expect "done refuses a number past the end" "todo: there is no task 3
exit 1" "$(todo done 3 2>&1; echo "exit $?")"

expect "done refuses the number 0" "todo: there is no task 0
exit 1" "$(todo done 0 2>&1; echo "exit $?")"
