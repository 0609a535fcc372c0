// Package credentials names the environment variables that hold the program's
// own keys. No agent, check or hook is given them.
package credentials

import "slices"

// FleetKey holds the API key of a fleet's server. It is not a setting, since a sprint records those.
const FleetKey = "SCRUM_FLEET_API_KEY"

// GitHub and GitHubEnterprise hold a token for github.com and for another host,
// in order of precedence.
var (
	GitHub           = []string{"GH_TOKEN", "GITHUB_TOKEN"}
	GitHubEnterprise = []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
)

// Variables returns them all.
func Variables() []string {
	return slices.Concat(GitHub, GitHubEnterprise, []string{FleetKey})
}
