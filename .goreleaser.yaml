# `make dist` builds all this into dist/, and a pushed tag vX.Y.Z drafts a release of it.
version: 2
project_name: scrum

before:
  hooks:
    - go run ./cmd/internal/docgen bin/manual

builds:
  - &static
    id: scrum
    binary: scrum
    main: ./cmd/scrum
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    # As in the Makefile.
    gcflags: ["all=-l -d=maxshapelen=1"]
    ldflags: ["-s -w -funcalign=4 -X github.com/scrum-cli/scrum/cmd/internal/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *static
    id: scrum-fleet
    binary: scrum-fleet
    main: ./cmd/scrum-fleet

archives:
  - id: scrum
    ids: [scrum]
    files:
      - LICENSE
      - "*.md"
      - docs/*
      - {src: bin/manual/man1/*, dst: man1, strip_parent: true}
      - {src: bin/manual/completions/*, dst: completions, strip_parent: true}
  - id: scrum-fleet
    ids: [scrum-fleet]
    name_template: "scrum-fleet_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE]

nfpms:
  - &deb
    id: scrum
    ids: [scrum]
    package_name: scrum
    description: Takes a goal to an audited, tagged git branch, with your coding agents
    homepage: https://github.com/scrum-cli/scrum
    maintainer: The scrum authors
    license: MIT
    section: devel
    formats: [deb]
    dependencies: ["git (>= 1:2.38)"]
    recommends: [bubblewrap]
    contents:
      - {src: LICENSE, dst: /usr/share/doc/scrum/copyright}
      - {src: docs/*, dst: /usr/share/doc/scrum}
      - {src: bin/manual/man1/*, dst: /usr/share/man/man1}
      - {src: bin/manual/completions/scrum.bash, dst: /usr/share/bash-completion/completions/scrum}
      - {src: bin/manual/completions/_scrum, dst: /usr/share/zsh/vendor-completions/_scrum}
      - {src: bin/manual/completions/scrum.fish, dst: /usr/share/fish/vendor_completions.d/scrum.fish}
  - <<: *deb
    id: scrum-fleet
    ids: [scrum-fleet]
    package_name: scrum-fleet
    description: Runs a scrum sprint on several machines, through Temporal
    dependencies: [scrum]
    contents:
      - {src: LICENSE, dst: /usr/share/doc/scrum-fleet/copyright}

release:
  github: {owner: scrum-cli, name: scrum}
  draft: true
