# Every setting, with a value that is not its default.
agent: fake
agents:
  fake:
    command: [python3, agent.py, 5]
  deep: {cli: claude, model: opus, effort: high}
roles:
  sprint-auditor: deep
checks:
  lint: "! grep -r TODO src"
  test: go test ./...
  build: |
    make
    make install
check_retries: 1
tests: "**/*_test.go"
protect:
  - .github/
  - app/[id]/page.tsx
proof: {mutants: 0, time: 90s, scripts: [ci/*.sh], junit: [out/*.xml]}
secrets: {allow: [testdata/**]}
parallel: 6
max_jobs: 7
max_checks: 3
max_attempts: 2
budget: {usd: 7.5, tokens: 1_000_000}
timeouts: {agent: 1h30m, idle: 1m, check: 2m, phase: 8h}
workspace:
  copy: [.env]
  setup: npm ci # before each use
  keep: [node_modules]
trust: L4
sandbox: off
pr:
  remote: upstream
  base: develop
  checks: remote
  bots: [copilot, "lint[bot]"]
  max_rounds: 3
  poll: 1m
  grace: 5m
  wait: 2h
