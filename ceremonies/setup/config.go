package setup

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// InitOptions say what InitConfig writes.
type InitOptions struct {
	// Agent is the default agent. If empty, it is the only one installed.
	Agent string
	// Skill adds the /scrum command for Claude Code.
	Skill bool
	// Onboard has an agent work out the project's checks first. Note, if set, is told how that goes.
	Onboard bool
	Note    func(string)
}

// Written is a file that InitConfig wrote, or left as it found it.
type Written struct {
	Path string `json:"path"`
	Kept bool   `json:"kept"`
}

const skillPath = "skills/scrum/SKILL.md"

// skillText is the /scrum command for Claude Code.
//
//go:embed SKILL.md
var skillText string

//go:embed config.yaml.tmpl
var configText string

// InitConfig writes a commented configuration from what it detects: the
// project's, or with a nil repo the user's own. It never replaces a file.
func InitConfig(ctx context.Context, repo *gitops.Repository, opts InitOptions) ([]Written, error) {
	user, err := settings.UserConfig()
	if err != nil {
		return nil, err
	}
	under, _, err := config.Load(user)
	if err != nil {
		return nil, err
	}
	if err := config.Validate(config.Settings{Config: under}.WithFlags(config.Flags{Agent: opts.Agent}).Config); err != nil {
		return nil, err
	}
	found := detected{Agent: opts.Agent, Installed: agents.Installed(), UserAgent: under.Agent}
	if opts.Agent == "" && under.Agent == "" && len(found.Installed) == 1 {
		found.Agent = string(found.Installed[0])
	}

	configPath := settings.UserConfigPath()
	claudeDir := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(os.Getenv("HOME"), ".claude"))
	if repo != nil {
		configPath = filepath.Join(repo.Root, config.Path)
		claudeDir = filepath.Join(repo.Root, ".claude")
		found.ForProject = true
		if opts.Onboard {
			if err := askOnboarder(ctx, repo, opts); err != nil {
				return nil, err
			}
		}
		if found.Project, err = settings.FindProject(repo, settings.ProjectFiles(ctx, repo)); err != nil {
			return nil, err
		}
	}
	text, err := starterConfig(found)
	if err != nil {
		return nil, err
	}
	written, err := writeNew(configPath, text)
	if err != nil || !opts.Skill {
		return []Written{written}, err
	}
	skill, err := writeNew(filepath.Join(claudeDir, skillPath), skillText)
	return []Written{written, skill}, err
}

func writeNew(path, text string) (Written, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return Written{}, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return Written{Path: path, Kept: true}, nil
	} else if err != nil {
		return Written{}, err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		// Half a file would be kept the next time.
		return Written{}, errors.Join(err, os.Remove(path))
	}
	return Written{Path: path}, nil
}

// detected is what config.yaml.tmpl reads.
type detected struct {
	// Project is empty for the user-wide file, and where its kind is not known.
	ecosystem.Project
	ForProject bool
	// Agent is the one to write, and UserAgent the one that the user-wide file chooses.
	Agent, UserAgent string
	Installed        []config.CLI
}

// starterConfig returns a commented configuration that sets only what was found.
func starterConfig(found detected) (string, error) {
	// Go's escapes are all YAML's too.
	funcs := template.FuncMap{"quote": strconv.Quote, "list": yamlList}
	var text strings.Builder
	err := template.Must(template.New("config").Funcs(funcs).Parse(configText)).Execute(&text, found)
	return text.String(), err
}

func yamlList(items []string) string {
	return "[" + strings.Join(immutable.Map(items, strconv.Quote), ", ") + "]"
}

// Setting is a value that a new sprint would run with.
type Setting struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
	// Origin is "flag", "detected" or "default" with any exception, or a file and a line.
	Origin string `json:"origin"`
}

// Route is the agent that would play a role.
type Route struct {
	Role   roles.Role `json:"role"`
	Agent  string     `json:"agent"`
	Model  string     `json:"model"`
	Effort string     `json:"effort"`
}

// Effective is the configuration that a new sprint would record.
type Effective struct {
	Config   config.Config `json:"-"`
	Settings []Setting     `json:"settings"`
	Routes   []Route       `json:"routes"`
	// Missing says what is neither set nor detected, each with its fix.
	Missing []string `json:"lacks"`
}

// ShowConfig works out the configuration as Run does, and where each value comes from.
func ShowConfig(ctx context.Context, repo *gitops.Repository, flags config.Flags) (e Effective, err error) {
	read, origins, err := settings.ReadConfig(settings.Files(ctx, repo))
	if err != nil {
		return e, err
	}
	fromFiles := config.Flatten(read)
	e.Config = config.Settings{Config: read}.WithFlags(flags).Config
	if err := config.Validate(e.Config); err != nil {
		return e, err
	}
	withFlags := config.Flatten(e.Config)
	e.Missing = []string{}
	detected, err := settings.DetectProject(&e.Config, repo, settings.ProjectFiles(ctx, repo), nil)
	if err != nil {
		return e, err
	}
	e.Config.Checks = e.Config.Checks.With(detected.Optional...)
	for _, missing := range []error{settings.DetectAgent(&e.Config, repo.Root, nil), settings.RequireTests(e.Config)} {
		if missing != nil {
			e.Missing = append(e.Missing, missing.Error())
		}
	}

	for _, entry := range config.Flatten(e.Config) {
		setting := Setting{entry.Key, entry.Value, "default"}
		flagged := valueOf(withFlags, entry.Key)
		if origin, set := origins[entry.Key]; set {
			setting.Origin = origin.String()
		}
		if name, isCheck := strings.CutPrefix(entry.Key, "checks."); isCheck && slices.Contains(detected.Optional.Names(), name) {
			setting.Origin = "detected; if it passes on the base"
		} else if flagged == nil {
			setting.Origin = "detected"
		} else if !reflect.DeepEqual(flagged, valueOf(fromFiles, entry.Key)) {
			setting.Origin = "flag"
		}
		e.Settings = append(e.Settings, setting)
	}
	if e.Config.Trust == "" {
		e.Settings = append(e.Settings, Setting{"trust", phases.TrustL4, "default; L2 for init"})
	}
	for _, role := range roles.All() {
		route := e.Config.RouteOf(role)
		e.Routes = append(e.Routes, Route{role, route.Name, route.Agent.Model, route.Agent.Effort})
	}
	return e, nil
}

func valueOf(entries []config.Entry, key string) any {
	if i := slices.IndexFunc(entries, func(e config.Entry) bool { return e.Key == key }); i >= 0 {
		return entries[i].Value
	}
	return nil
}

// ReadConfig reads the configuration as the files have it, and detects nothing.
func ReadConfig(ctx context.Context, repo *gitops.Repository) (config.Config, error) {
	return settings.Config(ctx, repo)
}

// UsesFleet reports whether the configuration names a fleet, or one has jobs of any sprint here.
func UsesFleet(ctx context.Context, repo *gitops.Repository) bool {
	// An invalid configuration is reported by the command that needs it.
	if config, _ := settings.Config(ctx, repo); config.Fleet.On() {
		return true
	}
	return runner.AnyOnFleet(repo)
}
