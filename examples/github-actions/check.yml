# .github/workflows/scrum-check.yml
name: scrum check

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      # Add whatever your project's checks need.
      - run: go install github.com/scrum-cli/scrum/cmd/scrum@latest
      - name: Check the pull request
        env:
          BASE: ${{ github.base_ref }}
          ALLOWED: ${{ contains(github.event.pull_request.labels.*.name, 'changes-tests') && '**' || '' }}
        run: scrum check HEAD --base "origin/$BASE" --allow-test-changes "$ALLOWED" --mutants 3 --annotate
