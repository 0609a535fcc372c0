# Tools that the checks need are installed outside the checkout, where neither
# `go test ./...` nor a sprint on this repository meets them.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/scrum-tools
LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint
ACTIONLINT_VERSION := v1.7.12
TEMPORAL_VERSION := 1.7.0
TEMPORAL ?= $(TOOLS)/temporal-$(TEMPORAL_VERSION)/bin/temporal
GORELEASER_VERSION := 2.11.2
GORELEASER ?= $(TOOLS)/goreleaser-$(GORELEASER_VERSION)/bin/goreleaser
FLEET_PORT ?= 7233
FUZZTIME ?= 3m
KILLS ?= 500
BENCH ?= .
# Debug symbols are over a quarter of the binary. Stack traces do not need them.
# Without cgo it is static, and starts sooner as the supervisor of each job.
# The program mostly waits for git and agents, and is 3 MB smaller if functions are neither inlined nor padded,
# and if the names of generic ones have a hash in place of their types.
STRIP := -ldflags='-s -w -funcalign=4' -gcflags='all=-l -d=maxshapelen=1'

.PHONY: build install demo test test-long test-race test-agents test-browser test-fleet fleet bench-fleet lint vet fuzz chaos bench

build:
	CGO_ENABLED=0 go build $(STRIP) -o bin/ ./cmd/scrum ./cmd/scrum-fleet

install:
	CGO_ENABLED=0 go install $(STRIP) ./cmd/scrum ./cmd/scrum-fleet

# The demo does not wait for Temporal's SDK to compile.
demo:
	go build $(STRIP) -o bin/ ./cmd/scrum
	bin/scrum demo

# Git makes and deletes so many files that the tests are far quicker in memory, where programs may run there.
GOTMPDIR ?= $(shell grep -s ' /dev/shm ' /proc/mounts | grep -qv noexec && test -w /dev/shm && echo /dev/shm)
# `make vet` vets, and `make test-fleet` compiles Temporal's SDK.
TEST = GOTMPDIR='$(GOTMPDIR)' GOGC=400 go test -vet=off $$(go list ./... | grep -v -e /ceremonies/fleet -e /cmd/scrum-fleet)

test:
	$(TEST)
	@echo "Skipped: the slowest tests (make test-long), the real agent CLIs (make test-agents), the browser (make test-browser) and the fleet (make test-fleet)."

test-long:
	ceremonies/internal/pool/testdata/runners/install.sh "$(TOOLS)/runners"
	SCRUM_TEST_LONG=1 SCRUM_TEST_RUNNERS="$(abspath $(TOOLS))/runners" $(TEST) -timeout 60m

# The scrum that the tests drive is their own binary, and so is race-built too.
test-race:
	$(TEST) -race -timeout 60m

test-agents:
	internal/agenttest/install.sh "$(TOOLS)/agents"
	SCRUM_TEST_AGENTS="$(abspath $(TOOLS))/agents" go test -count=1 -timeout 30m -run '^TestReal' ./agents/... ./cmd/...

test-browser:
	chromium=$$(command -v chromium || command -v google-chrome) || { echo "install chromium first" >&2; exit 1; }; \
		SCRUM_TEST_CHROMIUM=$$chromium go test -count=1 -run '^TestBrowser' ./cmd/scrum

# These tests mostly wait, so more of them run at once than there are cores.
test-fleet: $(TEMPORAL)
	SCRUM_TEST_TEMPORAL="$(abspath $(TEMPORAL))" go test -count=1 -p 1 -parallel 6 -timeout 20m ./ceremonies/fleet/... ./cmd/scrum-fleet/...

bench-fleet: $(TEMPORAL)
	SCRUM_TEST_TEMPORAL="$(abspath $(TEMPORAL))" go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 20m ./cmd/scrum-fleet

# A server and two workers to try, for the repository REPO or else for the demo's project.
fleet: build $(TEMPORAL)
	@cmd/scrum-fleet/try.sh "$(abspath $(TEMPORAL))" "$(abspath bin)" $(FLEET_PORT) $(REPO)

$(TEMPORAL):
	@command -v micromamba >/dev/null || { echo "Temporal's server is installed with micromamba: get that (brew install micromamba, or see mamba.readthedocs.io), or set TEMPORAL to the path of your own temporal" >&2; exit 1; }
	micromamba create --yes --quiet --prefix "$(abspath $(TOOLS))/temporal-$(TEMPORAL_VERSION)" --channel conda-forge temporalio-cli=$(TEMPORAL_VERSION)

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...
	go run github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION) .github/workflows/*.yml examples/github-actions/*.yml

$(GOLANGCI_LINT):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

vet:
	go vet ./...
	GOOS=darwin go vet ./...

fuzz:
	@set -e; git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		echo "$$target in $$file"; \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x; \
	done

chaos:
	SCRUM_TEST_KILLS=$(KILLS) go test ./cmd/scrum -count=1 -run TestChaos -v -timeout 60m

# One package at a time, so that nothing else runs beside a measurement.
bench:
	go test -p 1 -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 60m ./ceremonies/internal/pool ./cmd/scrum/bench

.PHONY: dist test-install release

dist: $(GORELEASER)
	$(GORELEASER) release --snapshot --clean

test-install: dist
	.ci/test-install

release: $(GORELEASER)
	$(GORELEASER) release --clean

$(GORELEASER):
	@command -v micromamba >/dev/null || { echo "GoReleaser is installed with micromamba: get that, or set GORELEASER to the path of your own goreleaser" >&2; exit 1; }
	micromamba create --yes --quiet --prefix "$(abspath $(TOOLS))/goreleaser-$(GORELEASER_VERSION)" --channel conda-forge goreleaser=$(GORELEASER_VERSION)
