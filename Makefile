# Tools that the checks need are installed outside the checkout, where neither
# `go test ./...` nor a sprint on this repository meets them.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/scrum-tools
LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint
ACTIONLINT_VERSION := v1.7.12
FUZZTIME ?= 3m
KILLS ?= 500
BENCH ?= .
# Debug symbols are over a quarter of the binary. Stack traces do not need them.
STRIP := -ldflags='-s -w'

.PHONY: build install demo test test-agents test-browser lint vet fuzz chaos bench

build:
	go build $(STRIP) -o bin/scrum ./cmd/scrum

install:
	go install $(STRIP) ./cmd/scrum

demo: build
	bin/scrum demo

# The tests that need a real agent CLI or a browser skip here, and run in test-agents and test-browser.
test:
	go test -timeout 30m ./...
	@echo "Skipped: the real agent CLIs (make test-agents) and the browser (make test-browser)."

test-agents:
	agents/agenttest/install.sh "$(TOOLS)/agents"
	SCRUM_TEST_AGENTS="$(abspath $(TOOLS))/agents" go test -count=1 -timeout 30m -run '^TestReal' ./agents/... ./cmd/...

test-browser:
	chromium=$$(command -v chromium || command -v google-chrome) || { echo "install chromium first" >&2; exit 1; }; \
		SCRUM_TEST_CHROMIUM=$$chromium go test -count=1 -run '^TestBrowser' ./cmd/scrum

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...
	go run github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION) examples/github-actions/scrum.yml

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
	go test -p 1 -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 60m ./ceremonies/internal/local ./cmd/scrum/bench
