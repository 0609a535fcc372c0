# An implementer makes the commits of its story up to the last one that answers
# something in its prompt. Their files are in takes/.
# A later take keeps the tests of each criterion for which it names none.
takes:
  US-1:
    - dir: done-1
      message: Add todo done
      careless: true
      tests: {AC-1.1: [done ticks off the second task], AC-1.2: [done refuses a number past the end]}
    - {dir: done-2, message: Count the tasks from 1, answers: "not ok 1 - done ticks off the second task"}
    - {dir: done-3, message: Refuse every number that no task has, answers: "`todo done 0`"}
  US-2:
    - {dir: find-1, message: Add todo find}
    - dir: find-2
      message: Test what find prints
      answers: "`find works`"
      tests: {AC-2.1: [find shows a task under its own number], AC-2.2: [find is silent without a match]}
    - {dir: find-3, message: Take the search text literally, answers: "`todo find '[x]'`"}

# Every trial starts from this list.
list: |
  [ ] buy milk
  [ ] fix the tap
  [x] call home

# A reviewer runs its trials on the product, and reports what they printed.
trials:
  verifier:
    - {story: US-1, about: AC-1.1, run: todo done 1 && todo list, want: "1 [x] buy milk\n2 [ ] fix the tap\n3 [x] call home"}
    - {story: US-1, about: AC-1.2, run: todo done 9, want: "todo: there is no task 9", exit: 1}
    - {story: US-1, about: DOCS, run: todo help, mentions: "todo done N: tick off task N"}
    - {story: US-2, about: AC-2.1, run: todo find home, want: "3 [x] call home"}
    - {story: US-2, about: AC-2.2, run: todo find bread}
    - {story: US-2, about: DOCS, run: todo help, mentions: "todo find TEXT: show the tasks that contain TEXT"}
  critic:
    - {story: US-1, about: lib/done.sh, run: todo done 3 && todo list, want: "1 [ ] buy milk\n2 [ ] fix the tap\n3 [x] call home"}
    - {story: US-2, about: lib/find.sh, run: "todo find '[x]'", want: "3 [x] call home"}
  correctness-verifier:
    - {story: US-1, run: todo done 1 && todo done 2 && todo list, want: "1 [x] buy milk\n2 [x] fix the tap\n3 [x] call home"}
    - {story: US-2, run: todo find l, want: "1 [ ] buy milk\n3 [x] call home"}
  edge-case-verifier:
    - {story: US-1, run: ': >"$TODO_FILE" && todo done 1', want: "todo: there is no task 1", exit: 1}
    - {story: US-2, run: "todo find 'the tap'", want: "2 [ ] fix the tap"}
  security-verifier:
    - {story: US-1, run: "todo add '$(id) %s' && todo done 4 && todo list", want: "1 [ ] buy milk\n2 [ ] fix the tap\n3 [x] call home\n4 [x] $(id) %s"}
    - {story: US-2, run: "todo find '$(echo milk)'"}
  regression-verifier:
    - {story: US-1, run: todo done 2 && todo add rest && todo list, want: "1 [ ] buy milk\n2 [x] fix the tap\n3 [x] call home\n4 [ ] rest"}
    - {story: US-2, run: todo find bread && todo list, want: "1 [ ] buy milk\n2 [ ] fix the tap\n3 [x] call home"}
  style-verifier:
    - {story: US-1, run: sh -n lib/done.sh}
    - {story: US-2, run: sh -n lib/find.sh}
  sprint-auditor:
    - {about: AC-1.1, run: "todo done 2 && todo find '[x]'", want: "2 [x] fix the tap\n3 [x] call home"}
    - {about: AC-1.2, run: todo done 4, want: "todo: there is no task 4", exit: 1}
    - {about: AC-1.2, run: todo done 0, want: "todo: there is no task 0", exit: 1}
    - {about: AC-2.1, run: todo find milk, want: "1 [ ] buy milk"}
    - {about: AC-2.2, run: "todo find '*'"}
