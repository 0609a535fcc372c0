todo add buy milk
todo add fix the tap

todo find tap >/dev/null 2>&1
expect "find works" "" ""
