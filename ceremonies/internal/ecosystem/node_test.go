package ecosystem_test

import (
	"fmt"
	"testing"
)

const (
	npmInstall    = "npm install --no-save --no-audit --no-fund"
	npmOnceNeeded = `if grep -qi 'dependencies"' package.json; then ` + npmInstall + "; fi"
)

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
		{"pnpm by name", project("pnpm@10.1.0+sha512.ab", "yarn.lock"), uses("pnpm", "CI=true pnpm install $(test -f pnpm-lock.yaml || echo --no-lockfile)")},
		{"yarn", project("", "yarn.lock"), uses("yarn", "yarn install --frozen-lockfile --non-interactive")},
		{"yarn by name", project("yarn@1.22.22"), uses("yarn", "yarn install --pure-lockfile --non-interactive")},
		{"berry by name", project("yarn@4.5.0", "yarn.lock"), berry},
		{"berry by its settings", project("", "yarn.lock", ".yarnrc.yml"), berry},
		{"berry by its lock", files{"package.json": `{"scripts": {"test": "node t"}}`, "yarn.lock": "# Generated\n\n__metadata:\n"}, berry},
		{"bun", project("", "bun.lock"), summary{Name: "Node (bun)", Setup: "bun install --frozen-lockfile", Test: "CI=true bun run test", Keep: "node_modules"}},
		{"workspaces", files{"package.json": `{"workspaces": ["a"], "scripts": {"test": "npm test -ws"}}`}, uses("npm", npmInstall)},
	})
}

func TestNodeScripts(t *testing.T) {
	scripts := func(pairs string) files { return files{"package.json": `{"scripts": {` + pairs + `}}`} }
	runs := func(args string) summary {
		return summary{Name: "Node (npm)", Setup: npmOnceNeeded, Test: "CI=true npm " + args, Keep: "node_modules"}
	}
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
		{"only a unit script", scripts(`"test:unit": "jest"`), runs("run test:unit")},
		{"a browser in the test script", scripts(`"test": "npm run test:unit && playwright test", "test:unit": "jest"`), runs("run test:unit")},
		{"end-to-end settings", scripts(`"test": "npm run unit && vitest run -c e2e.config.ts", "unit": "vitest run"`), runs("run unit")},
		{"only a browser", scripts(`"test": "playwright test"`), runs("test")},
		{"no script, and a runner", files{"package.json": `{"devDependencies": {"vitest": "3"}}`, "a.test.ts": ""}, summary{
			Name: "Node (npm)", Setup: npmInstall, Test: "CI=true npx --no-install vitest run", Keep: "node_modules",
		}},
		{"build watches", scripts(`"build": "tsc -w", "test": "jest"`), runs("test")},
	})
}

func TestNodeWorkspaces(t *testing.T) {
	workspace := func(scripts string, more files) files {
		more["package.json"] = `{"workspaces": ["packages/*"], "scripts": {` + scripts + `}}`
		more["packages/a/package.json"] = `{"name": "@x/a", "scripts": {"test": "mocha"}}`
		more["packages/b/package.json"] = `{"name": "@x/b", "scripts": {"test": "ava"}}`
		more["packages/c/package.json"] = `{"scripts": {"test": "echo none && exit 1"}}`
		return more
	}
	const top, a, b = "CI=true npm test", "(cd packages/a && CI=true npm test)", "(cd packages/b && CI=true npm test)"
	runs := func(test string) summary {
		return summary{Name: "Node (npm)", Setup: npmInstall, Test: test, Keep: "node_modules"}
	}
	own := func() files { return files{"test/a.js": ""} }
	checkDetections(t, []detection{
		{"no script at the root", workspace(``, files{}), runs(a + " && " + b)},
		{"root runs all", workspace(`"test": "npm test --workspaces"`, own()), runs(top)},
		{"turbo", workspace(`"test": "turbo run test"`, own()), runs(top)},
		{"root runs one", workspace(`"test": "npm test -w @x/a"`, files{}), runs("(" + top + ") && " + b)},
		{"root filters one out", workspace(`"test": "pnpm -r --filter '!@x/b' test"`, files{}), runs("(" + top + ") && " + b)},
		{"root's runner finds them", workspace(`"test": "jest"`, own()), runs(top)},
		{"root's runner looks elsewhere", workspace(`"test": "mocha test"`, own()), runs("(" + top + ") && " + a + " && " + b)},
		{
			"root's settings look elsewhere", workspace(`"test": "vitest"`, files{"src/a.test.ts": "", "vitest.config.ts": "include: ['src/**']"}),
			runs("(" + top + ") && " + a + " && " + b),
		},
		{"pnpm", files{
			"pnpm-workspace.yaml": "packages:\n  - 'apps/*'\n", "pnpm-lock.yaml": "", "apps/a/package.json": `{"scripts": {"build": "tsc", "test": "vitest"}}`,
		}, summary{
			Name: "Node (pnpm)", Setup: "CI=true pnpm install --frozen-lockfile", Keep: "node_modules",
			Build: "pnpm --recursive run build", Test: "(cd apps/a && CI=true pnpm test)",
		}},
		{"yarn", files{"package.json": `{"workspaces": {"packages": ["a"]}}`, "yarn.lock": "", "a/package.json": jest}, summary{
			Name: "Node (yarn)", Setup: "yarn install --frozen-lockfile --non-interactive", Keep: "node_modules", Test: "(cd a && CI=true yarn test)",
		}},
	})
}

func TestNodeGates(t *testing.T) {
	scripts := func(pairs string, more files) files {
		more["package.json"] = `{"devDependencies": {"eslint": "9", "prettier": "3", "typescript": "5"}, "scripts": {"test": "jest", ` + pairs + `}}`
		return more
	}
	checkExtras(t, []extras{
		{name: "each kind", files: scripts(`"lint": "eslint .", "format": "prettier -w .", "format:check": "prettier -c .", "check-types": "tsc"`, files{}), gates: []string{
			"lint: npm run lint", "format: npm run format:check", "typecheck: npm run check-types",
		}},
		{name: "only grep", files: scripts(`"typecheck": "! grep -rq untyped src"`, files{}), gates: []string{"typecheck: npm run typecheck"}},
		{name: "before the tests", files: scripts(`"pretest": "run-s lint:*", "lint": "npm run lint:js", "lint:js": "eslint ."`, files{".eslintrc": ""})},
		{name: "one runs another", files: scripts(`"lint": "eslint . && npm run typecheck", "typecheck": "tsc"`, files{}), gates: []string{"lint: npm run lint"}},
		{
			name:    "rewrite or watch",
			files:   scripts(`"lint": "npm run eslint -- --fix", "eslint": "eslint --fix", "format": "./tidy.js", "typecheck": "tsc -w"`, files{}),
			leftOut: []string{"npm run format, npm run eslint and npm run typecheck"},
		},
		{name: "settings stand in", files: scripts(`"lint": "eslint --fix ."`, files{"eslint.config.js": "", ".prettierrc": "", "tsconfig.json": ""}), gates: []string{
			"lint: npx --no-install eslint .", "format: npx --no-install prettier --check .", "typecheck: npx --no-install tsc --noEmit",
		}},
		{
			name:  "another that CI runs",
			files: scripts(`"lint": "eslint .", "check:cycles": "madge -c src", "check:size": "size-limit", "typegen": "gen"`, files{ci: workflow("npm run check:cycles", "npm run typegen")}),
			gates: []string{"lint: npm run lint", "lint-check-cycles: npm run check:cycles"},
		},
		{
			name:    "a member rewrites",
			files:   files{"package.json": `{"workspaces": ["a"], "scripts": {"lint": "turbo lint"}}`, "a/package.json": `{"scripts": {"test": "jest", "lint": "xo --fix"}}`},
			leftOut: []string{"npm run lint and npm run lint in a/"},
		},
		{
			name:  "two projects",
			files: files{"api/package.json": scripts(`"lint": "xo"`, files{})["package.json"], "My Web/package.json": scripts(`"lint": "xo"`, files{})["package.json"]},
			gates: []string{"lint-my-web: (cd 'My Web' && npm run lint)", "lint-api: (cd api && npm run lint)"},
		},
	})
}
