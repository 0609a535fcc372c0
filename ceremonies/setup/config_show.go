package setup

import (
	"context"
	"reflect"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/runner"

	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// Setting is a value that a new sprint would run with.
type Setting struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
	// Origin is "flag", "detected", "default" with any exception, or a file and a line.
	Origin string `json:"origin"`
}

// Effective is the configuration that a new sprint would record.
type Effective struct {
	Config   config.Config
	Settings []Setting
	// Lacks says what is neither set nor detected, each with its fix.
	Lacks []string
}

// ShowConfig works out the configuration as Run does, and where each value comes from.
func ShowConfig(ctx context.Context, repo *gitops.Repository, flags config.Flags) (e Effective, err error) {
	read, origins, err := settings.ReadConfig(settings.SettingsFiles(ctx, repo))
	if err != nil {
		return e, err
	}
	fromFiles := config.Flatten(read)
	e.Config = config.Settings{Config: read}.WithFlags(flags).Config
	if err := config.Validate(e.Config); err != nil {
		return e, err
	}
	withFlags := config.Flatten(e.Config)
	for _, lack := range []error{settings.DetectAgent(&e.Config, repo.Root, nil), settings.DetectProject(&e.Config, settings.ProjectFiles(ctx, repo), nil)} {
		if lack != nil {
			e.Lacks = append(e.Lacks, lack.Error())
		}
	}

	for _, entry := range config.Flatten(e.Config) {
		setting := Setting{entry.Key, entry.Value, "default"}
		flagged := valueOf(withFlags, entry.Key)
		if origin, set := origins[entry.Key]; set {
			setting.Origin = origin.String()
		}
		if flagged == nil {
			setting.Origin = "detected"
		} else if !reflect.DeepEqual(flagged, valueOf(fromFiles, entry.Key)) {
			setting.Origin = "flag"
		}
		e.Settings = append(e.Settings, setting)
	}
	if e.Config.Trust == "" {
		e.Settings = append(e.Settings, Setting{"trust", phases.TrustL4, "default; L2 for init"})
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
	// Whoever goes on to need the configuration tells what is wrong with it.
	if config, _ := settings.Config(ctx, repo); config.Fleet.On() {
		return true
	}
	return runner.AnyOnFleet(repo)
}
