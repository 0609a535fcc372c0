expect "a new list is empty" "" "$(todo list)"

todo add buy milk
todo add fix the tap
expect "list numbers the tasks" "1 [ ] buy milk
2 [ ] fix the tap" "$(todo list)"
