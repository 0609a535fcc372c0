package detect

import "strings"

type packageManager struct {
	name  string
	locks []string
	// locked installs exactly what a lock file says, and unlocked writes none.
	locked, unlocked string
	keep             []string
	// alwaysInstalls means that no script runs before an install.
	alwaysInstalls bool
}

var (
	nodeModules = []string{"node_modules"}

	npm = packageManager{
		name: "npm", locks: []string{"package-lock.json", "npm-shrinkwrap.json"}, keep: nodeModules,
		locked:   "npm ci --no-audit --no-fund",
		unlocked: "npm install --no-package-lock --no-audit --no-fund",
	}
	// Outside CI, pnpm asks before it replaces a node_modules.
	pnpm = packageManager{
		name: "pnpm", locks: []string{"pnpm-lock.yaml"}, keep: nodeModules,
		locked:   "CI=true pnpm install --frozen-lockfile",
		unlocked: "CI=true pnpm install --no-lockfile",
	}
	yarnClassic = packageManager{
		name: "yarn", locks: []string{"yarn.lock"}, keep: nodeModules,
		locked:   "yarn install --frozen-lockfile --non-interactive",
		unlocked: "yarn install --no-lockfile --non-interactive",
	}
	// Yarn 2 and later cannot work without writing a lock file.
	yarnBerry = packageManager{
		name: "yarn", locks: []string{"yarn.lock"}, alwaysInstalls: true,
		keep:     []string{"node_modules", ".yarn", ".pnp.cjs", ".pnp.loader.mjs"},
		locked:   "yarn install --immutable",
		unlocked: "yarn install --no-immutable",
	}
	bun = packageManager{
		name: "bun", locks: []string{"bun.lock", "bun.lockb"}, keep: nodeModules,
		locked:   "bun install --frozen-lockfile",
		unlocked: "bun install --no-save",
	}
)

// managerOf believes packageManager over lock files, and any other lock file
// over npm's, which is the one that gets left behind by accident.
func managerOf(t *tree, pkg packageJSON) packageManager {
	name, version, _ := strings.Cut(pkg.PackageManager, "@")
	uses := func(m packageManager) bool { return name == m.name || name == "" && t.has(m.locks...) }
	switch {
	case uses(pnpm), name == "" && t.has("pnpm-workspace.yaml"):
		return pnpm
	case uses(bun):
		return bun
	case !uses(yarnClassic):
		return npm
	case strings.HasPrefix(version, "1."):
		return yarnClassic
	case version != "", t.has(".yarnrc.yml"), strings.Contains(t.read("yarn.lock"), "\n__metadata:"):
		return yarnBerry
	}
	return yarnClassic
}

func (m packageManager) install(t *tree) string {
	if t.has(m.locks...) {
		return m.locked
	}
	return m.unlocked
}

func (m packageManager) run(script, flags string) string {
	if m.name == npm.name && flags != "" {
		flags = "-- " + flags
	}
	// "bun test" is Bun's own runner, and not the script.
	if script == "test" && m.name != bun.name {
		return words(m.name, script, flags)
	}
	return words(m.name, "run", script, flags)
}
