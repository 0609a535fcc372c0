# Runs `scrum pr fix --once` whenever something happens on a sprint's pull
# request, or on one with the label "scrum". Copy it to .github/workflows/.
#
# It needs two secrets:
#   ANTHROPIC_API_KEY   or whatever your agent reads
#   SCRUM_GITHUB_TOKEN  a classic token with the scope `repo`, or an App's. A push
#                       with the job's own GITHUB_TOKEN would start no CI.
#
# Put `protect: [".github/**"]` in .scrum/config.yaml: on a review, GitHub runs
# the pull request's own copy of this file.
name: scrum

on:
  pull_request_review:
    types: [submitted]
  issue_comment:
    types: [created]
  pull_request:
    types: [closed]
  workflow_run:
    workflows: [CI] # the names of your own workflows
    types: [completed]
  workflow_dispatch:
    inputs:
      pull:
        description: The pull request's number
        required: true

permissions:
  contents: read
  pull-requests: read

jobs:
  choose:
    if: github.event.pull_request || github.event.issue.pull_request || github.event.workflow_run.pull_requests[0] || inputs.pull
    runs-on: ubuntu-latest
    outputs:
      pull: ${{ steps.choose.outputs.pull }}
    steps:
      - id: choose
        name: Leave out strangers, forks, and what was not given to scrum
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PULL: ${{ github.event.pull_request.number || github.event.issue.number || github.event.workflow_run.pull_requests[0].number || inputs.pull }}
          SPEAKER: ${{ (github.event.comment || github.event.review) && github.event.sender.type != 'Bot' && github.event.sender.login || '' }}
        run: |
          # Anyone can comment, and a run resumes a sprint that was paused or is driven elsewhere.
          if [ -n "$SPEAKER" ]; then
            gh api "repos/$GH_REPO/collaborators/$SPEAKER/permission" --jq .permission | grep -qxE 'admin|write' || exit 0
          fi
          gh pr view "$PULL" --json number,state,isCrossRepository,headRefName,labels --jq '
            select(.isCrossRepository | not)
            | select((.state != "CLOSED" and (.headRefName | startswith("sprint-")))
                  or (.state == "OPEN" and any(.labels[]; .name == "scrum")))
            | "pull=\(.number)"' >>"$GITHUB_OUTPUT"

  fix:
    needs: choose
    if: needs.choose.outputs.pull
    runs-on: ubuntu-latest
    timeout-minutes: 120
    concurrency: scrum-${{ needs.choose.outputs.pull }}
    steps:
      # The configuration comes from the default branch, and git keeps no token for agents to find.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      # Add whatever your project's checks need.
      - name: Install scrum and the agent
        run: |
          go install github.com/scrum-cli/scrum/cmd/scrum@latest
          npm install --global @anthropic-ai/claude-code
          git config --global user.name 'github-actions[bot]'
          git config --global user.email '41898282+github-actions[bot]@users.noreply.github.com'
      - name: Handle what is on the pull request
        env:
          PULL: ${{ needs.choose.outputs.pull }}
          GH_TOKEN: ${{ secrets.SCRUM_GITHUB_TOKEN }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: scrum pr fix "$PULL" --once --reload-config
