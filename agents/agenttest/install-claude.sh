#!/bin/sh
# Installs the tested version of Claude Code from npm into DIR, unless it is
# there already, and prints the path of its binary for SCRUM_TEST_CLAUDE.
set -eu

version=2.1.358

if [ $# -ne 1 ]; then
	echo "usage: $0 DIR" >&2
	exit 2
fi
mkdir -p -- "$1"
dir=$(CDPATH='' cd -- "$1" && pwd)

# The main package holds only a stub until its install script has run. The
# package for this platform, which comes with it, holds the native binary.
print_binary() {
	for package in "$dir"/node_modules/@anthropic-ai/claude-code-*; do
		if [ -x "$package/claude" ] && grep -qs "\"version\": *\"$version\"" "$package/package.json"; then
			printf '%s\n' "$package/claude"
			return 0
		fi
	done
	return 1
}

print_binary && exit
if ! command -v npm >/dev/null; then
	echo "$0: npm is not installed; install Node.js and run this again" >&2
	exit 1
fi
npm install --prefix "$dir" --ignore-scripts --include=optional --no-audit --no-fund --save-exact \
	"@anthropic-ai/claude-code@$version" >&2
print_binary && exit
echo "$0: npm has no Claude Code $version for this platform" >&2
exit 1
