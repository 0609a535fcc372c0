package commitstyle

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"regexp"

	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/templates/data"
)

// What a prompt shows inline, in bytes: of one file, and of all. The rest is named.
const (
	maxInline      = 600
	maxInlineTotal = 1200
)

// lintFiles hold nothing but rules for commit messages.
var lintFiles = []string{
	".commitlintrc", ".commitlintrc.*", "commitlint.config.*", ".gitlint",
	".czrc", ".cz-config.{js,cjs}", "{.cz,cz}.{toml,json,yaml}", "cog.toml", "committed.toml",
}

// sharedFiles configure other things too, and count if they name one of the tools.
var sharedFiles = []string{".pre-commit-config.{yaml,yml}", "{.lefthook,lefthook}.{yml,yaml,toml,json}", "pyproject.toml"}

var (
	lintTool = lazy.Regexp(`commitlint|gitlint|commitizen|conventional[\w-]*commit\w*|cog verify|cocogitto`)
	// lintTable tells pyproject.toml's settings from its list of dependencies.
	lintTable = lazy.Regexp(`(?m)^\[tool\.commitizen\]`)
)

// lintSettings returns the rules at the top of a project. Text is empty where they are too long to show.
func lintSettings(files fs.FS) []data.File {
	var found []data.File
	entries, _ := fs.ReadDir(files, ".") // A project without files has no rules.
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir():
		case glob.Match(lintFiles, name):
			found = append(found, data.File{Path: name, Text: read(files, name)})
		case name == "package.json":
			found = append(found, packageSettings(read(files, name))...)
		case glob.Match(sharedFiles, name):
			if tool := mention(name).FindString(read(files, name)); tool != "" {
				found = append(found, data.File{Path: name + " (" + tool + ")"})
			}
		}
	}
	return bounded(found)
}

func mention(sharedFile string) *regexp.Regexp {
	if sharedFile == "pyproject.toml" {
		return lintTable()
	}
	return lintTool()
}

func packageSettings(content string) (found []data.File) {
	var manifest struct {
		Commitlint json.RawMessage `json:"commitlint"`
		Config     struct {
			Commitizen json.RawMessage `json:"commitizen"`
		} `json:"config"`
	}
	_ = json.Unmarshal([]byte(content), &manifest) // What could be read still counts.
	add := func(key string, value json.RawMessage) {
		var compact bytes.Buffer
		if json.Compact(&compact, value) == nil {
			found = append(found, data.File{Path: "package.json (" + key + ")", Text: compact.String()})
		}
	}
	add("commitlint", manifest.Commitlint)
	add("config.commitizen", manifest.Config.Commitizen)
	return found
}

// maxSettings bounds the files that are listed.
const maxSettings = 6

func bounded(settings []data.File) []data.File {
	settings = settings[:min(len(settings), maxSettings)]
	left := maxInlineTotal
	for i, file := range settings {
		if len(file.Text) > min(maxInline, left) {
			settings[i].Text = ""
		}
		left -= len(settings[i].Text)
	}
	return settings
}
