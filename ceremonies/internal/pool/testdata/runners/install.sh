#!/bin/sh
# Installs the tested versions of the test runners from npm into DIR, which is for SCRUM_TEST_RUNNERS.
set -eu

packages='vitest@3.2.7 vite@7.3.8 jest@29.7.0 mocha@11.8.0 nyc@18.0.0 c8@12.0.0 cross-env@10.1.0 npm-run-all2@7.0.2 pnpm@9.15.9 yarn@1.22.22'

if [ $# -ne 1 ]; then
	echo "usage: $0 DIR" >&2
	exit 2
fi
mkdir -p -- "$1"
cd -- "$1"
if [ "$(cat installed 2>/dev/null)" != "$packages" ]; then
	# shellcheck disable=SC2086
	npm install --prefix . --ignore-scripts --no-audit --no-fund --save-exact $packages
	echo "$packages" >installed
fi
