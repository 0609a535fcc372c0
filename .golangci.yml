version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    # Imports point down this list only:
    # cmd, ceremonies, templates, agents, gitops, sprints.
    depguard:
      rules:
        ceremonies:
          files: ["${base-path}/ceremonies/**"]
          deny:
            - {pkg: github.com/scrum-cli/scrum/cmd, desc: imports point down the layers}
        templates:
          files: ["${base-path}/templates/**"]
          deny:
            - {pkg: github.com/scrum-cli/scrum/cmd, desc: imports point down the layers}
            - {pkg: github.com/scrum-cli/scrum/ceremonies, desc: imports point down the layers}
        agents:
          files: ["${base-path}/agents/**"]
          deny:
            - {pkg: github.com/scrum-cli/scrum/cmd, desc: imports point down the layers}
            - {pkg: github.com/scrum-cli/scrum/ceremonies, desc: imports point down the layers}
            - {pkg: github.com/scrum-cli/scrum/templates, desc: imports point down the layers}
        gitops:
          files: ["${base-path}/gitops/**"]
          deny:
            - {pkg: github.com/scrum-cli/scrum/cmd, desc: imports point down the layers}
            - {pkg: github.com/scrum-cli/scrum/ceremonies, desc: imports point down the layers}
            - {pkg: github.com/scrum-cli/scrum/templates, desc: imports point down the layers}
            - {pkg: github.com/scrum-cli/scrum/agents, desc: imports point down the layers}
            - {pkg: github.com/scrum-cli/scrum/sprints$, desc: gitops knows nothing of sprints}
        sprints:
          files: ["${base-path}/sprints/**"]
          deny:
            - {pkg: github.com/scrum-cli/scrum/cmd, desc: imports point down the layers}
            - {pkg: github.com/scrum-cli/scrum/ceremonies, desc: imports point down the layers}
            - {pkg: github.com/scrum-cli/scrum/templates, desc: imports point down the layers}
            - {pkg: github.com/scrum-cli/scrum/agents, desc: imports point down the layers}
            - {pkg: github.com/scrum-cli/scrum/gitops, desc: imports point down the layers}
        rules-do-no-io:
          files: ["${base-path}/sprints/**", "!$test"]
          deny:
            - {pkg: os, desc: the rules do no I/O}
            - {pkg: net, desc: the rules do no I/O}
        processes:
          # The user's editor is no job, and needs the terminal. What direnv and mise print holds secrets, and goes to no log.
          files: ["$all", "!$test", "!**/cli/edit.go", "!**/gitops/**", "!**/agents/process/**", "!**/ceremonies/internal/sandbox/**", "!**/ceremonies/internal/projectenv/**", "!**/internal/*test/**", "!**/internal/fakehub/**"]
          deny:
            - {pkg: os/exec, desc: start git through gitops and anything else through agents/process}
        go-git:
          files: ["$all", "!**/gitops/**"]
          deny:
            - {pkg: github.com/go-git, desc: no go-git type leaves gitops}
        temporal:
          files: ["$all", "!**/ceremonies/fleet/**"]
          deny:
            - {pkg: go.temporal.io, desc: no Temporal type leaves ceremonies/fleet}
            - {pkg: google.golang.org/grpc, desc: no Temporal type leaves ceremonies/fleet}
        fleet:
          files: ["$all", "!**/ceremonies/fleet/**", "!**/cmd/scrum-fleet/**"]
          deny:
            - {pkg: github.com/scrum-cli/scrum/ceremonies/fleet, desc: scrum does not link Temporal's SDK}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
