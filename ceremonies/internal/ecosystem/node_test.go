package ecosystem_test

import (
	"fmt"
	"testing"
)

const npmInstall = "npm install --no-package-lock --no-audit --no-fund"

func TestNodeManagers(t *testing.T) {
	project := func(manager string, others ...string) files {
		tree := files{"package.json": fmt.Sprintf(`{"packageManager": %q, "scripts": {"test": "jest"}, "devDependencies": {"jest": "29"}}`, manager)}
		for _, name := range others {
			tree[name] = ""
		}
		return tree
	}
	uses := func(manager, setup string) summary {
		return summary{Name: "Node (" + manager + ")", Setup: setup, Test: "CI=true " + manager + " test", Keep: "node_modules"}
	}
	berry := uses("yarn", "yarn install --immutable")
	berry.Keep += " .yarn .pnp.cjs .pnp.loader.mjs"
	checkDetections(t, []detection{
		{"npm", project("", "package-lock.json"), uses("npm", "npm ci --no-audit --no-fund")},
		{"npm without a lock", project(""), uses("npm", npmInstall)},
		{"pnpm beside a stray lock", project("", "pnpm-lock.yaml", "package-lock.json"), uses("pnpm", "CI=true pnpm install --frozen-lockfile")},
		{"pnpm by name", project("pnpm@10.1.0+sha512.ab", "yarn.lock"), uses("pnpm", "CI=true pnpm install --no-lockfile")},
		{"yarn", project("", "yarn.lock"), uses("yarn", "yarn install --frozen-lockfile --non-interactive")},
		{"yarn by name", project("yarn@1.22.22"), uses("yarn", "yarn install --no-lockfile --non-interactive")},
		{"berry by name", project("yarn@4.5.0", "yarn.lock"), berry},
		{"berry by its settings", project("", "yarn.lock", ".yarnrc.yml"), berry},
		{"berry by its lock", files{"package.json": `{"scripts": {"test": "node t"}}`, "yarn.lock": "# Generated\n\n__metadata:\n"}, berry},
		{"bun", project("", "bun.lock"), summary{Name: "Node (bun)", Setup: "bun install --frozen-lockfile", Test: "CI=true bun run test", Keep: "node_modules"}},
		{"workspaces", files{"package.json": `{"workspaces": ["a"], "scripts": {"test": "npm test -ws"}}`}, uses("npm", npmInstall)},
	})
}

func TestNodeScripts(t *testing.T) {
	scripts := func(pairs string) files { return files{"package.json": `{"scripts": {` + pairs + `}}`} }
	runs := func(args string) summary { return summary{Name: "Node (npm)", Test: "CI=true npm " + args} }
	checkDetections(t, []detection{
		{"no dependencies", scripts(`"test": "node --test"`), runs("test")},
		{"placeholder", scripts(`"test": "echo \"Error: no test specified\" && exit 1"`), summary{}},
		{"placeholder on stderr", scripts(`"test": "echo none >&2; exit 1"`), summary{}},
		{"watches with a redirection", scripts(`"test": "vitest watch 2>&1"`), runs("test -- --run")},
		{"quoted flag", scripts(`"test": "jest -t 'with --watch on'"`), runs("test")},
		{"always passes", scripts(`"test": "exit 0"`), summary{}},
		{"no script", scripts(`"build": "tsc"`), summary{}},
		{"broken file", scripts(`"test": "jest",`), summary{}},
		{"byte order mark", files{"package.json": "\ufeff{\r\n\"scripts\": {\"//\": [], \"test\": \"jest\"}}"}, runs("test")},
		{"jest watches", scripts(`"test": "tsc && jest --watchAll"`), runs("test -- --watch=false --watchAll=false")},
		{"jest told not to", scripts(`"test": "jest --watchAll=false -w 2"`), runs("test")},
		{"vitest watches", scripts(`"test": "vitest watch"`), runs("test -- --run")},
		{"mocha watches", scripts(`"test": "mocha -w"`), runs("test -- --watch=false")},
		{"angular", scripts(`"test": "ng test"`), runs("test -- --watch=false")},
		{"angular told not to", scripts(`"test": "ng test --no-watch"`), runs("test")},
		{"a script for CI", scripts(`"test": "node --test --watch", "test:ci": "node --test"`), runs("run test:ci")},
		{"never ends", scripts(`"test": "node --test --watch"`), summary{}},
		{"watches before the end", scripts(`"test": "jest --watch && eslint ."`), summary{}},
		{"build watches", scripts(`"build": "tsc -w", "test": "jest"`), runs("test")},
	})
}
