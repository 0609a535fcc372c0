#!/bin/sh
# Installs the tested versions of the agent CLIs from npm into DIR, unless they
# are there already, and links them in DIR/bin. DIR is for SCRUM_TEST_AGENTS.
set -eu

# A test holds these to the versions in agents/internal/*/cli.go and docs/agents.md.
packages='@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5'

if [ $# -ne 1 ]; then
	echo "usage: $0 DIR" >&2
	exit 2
fi
mkdir -p -- "$1/bin"
cd -- "$1"

installed() {
	for package in $packages; do
		grep -qs "\"version\": *\"${package##*@}\"" "node_modules/${package%@*}/package.json" || return 1
	done
}

# link NAME PATH... links the first of the paths that is a program.
link() {
	name=$1
	shift
	for program; do
		if [ -x "$program" ]; then
			ln -sf "$PWD/$program" "bin/$name"
			return
		fi
	done
	echo "$0: npm has no $name for this platform" >&2
	exit 1
}

if ! node=$(node -p process.execPath); then
	echo "$0: install Node.js 20 or later, and run this again" >&2
	exit 1
fi
# shellcheck disable=SC2086
installed || npm install --prefix . --ignore-scripts --include=optional --no-audit --no-fund --save-exact $packages

# Two of the main packages hold only a stub until their install scripts have
# run. The packages for this platform, which come with them, hold the binaries.
link claude node_modules/@anthropic-ai/claude-code-*/claude
link opencode node_modules/opencode-*/bin/opencode
link codex node_modules/@openai/codex/bin/codex.js
link gemini node_modules/@google/gemini-cli/bundle/gemini.js
ln -sf "$node" bin/node
