# This is laid over script.yaml for `scrum demo --pr`. The stories start at their
# last takes, so that all the trouble comes on the pull request.
takes:
  US-1:
    - dir: done-3
      message: Add todo done
      tests: {AC-1.1: [done ticks off the second task], AC-1.2: [done refuses a number past the end]}
  US-2:
    - dir: find-3
      message: Add todo find
      tests: {AC-2.1: [find shows a task under its own number], AC-2.2: [find is silent without a match]}
    - {dir: find-4, message: Refuse a search for nothing, answers: "lists every task"}
  PR-1:
    - {dir: readme-1, message: Show find and done in the README}

trials:
  verifier:
    - {story: PR-1, about: AC-PR-1.1, run: grep -c -e 'todo find' -e 'todo done' README.md, want: "2"}
    - {story: PR-1, about: DOCS, run: cat README.md, mentions: ./todo done 1}
  critic:
    - {story: PR-1, about: README.md, run: todo find milk, want: "1 [ ] buy milk"}
  correctness-verifier:
    - {story: PR-1, run: todo done 1}
  edge-case-verifier:
    - {story: PR-1, run: grep -c '```' README.md, want: "2"}
  security-verifier:
    - {story: PR-1, run: grep -c http README.md, want: "0", exit: 1}
  regression-verifier:
    - {story: PR-1, run: cat README.md, mentions: ./todo add buy milk}
  style-verifier:
    - {story: PR-1, run: "grep -c ' $' README.md", want: "0", exit: 1}
  sprint-auditor:
    - {about: AC-PR-1.1, run: grep -c -e 'todo find' -e 'todo done' README.md, want: "2"}

# The triage gives an item the ruling that answers something in its text.
rulings:
  - {answers: does not show, tag: FIX, text: "story=new kind=docs — README.md shows `todo find` and `todo done`."}
  - {answers: lists every task, tag: FIX, text: "story=US-2 — `todo find` without a text is an error, and exits 2."}
  - {answers: sed -i, tag: REPLY, text: "— `sed -i` is not in POSIX, and takes different arguments on Linux and macOS."}
  - {answers: One thing, tag: REPLY, text: "— none"}
