package config

import (
	"fmt"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/scrum-cli/scrum/sprints/format"
)

// formatKey states a file's version. It describes the file, and so is no setting.
const formatKey = "format"

// takeFormat checks a document's version and takes it out. That comes first,
// since a newer format may have changed any other key.
func takeFormat(root *yaml.Node) error {
	if root.Kind != yaml.MappingNode {
		return nil
	}
	var settings []*yaml.Node
	for pair := range slices.Chunk(root.Content, 2) {
		name, value := pair[0], pair[1]
		switch version, err := strconv.Atoi(value.Value); {
		case name.Value != formatKey:
			settings = append(settings, pair...)
		case isNull(value):
		case err != nil || version < 1:
			return wrongType(value, formatKey, fmt.Sprintf("the version of the file's format, which is %d, or leave it out", format.Config))
		case version > format.Config:
			return fmt.Errorf("line %d: %w", name.Line, &format.NewerError{Format: "configuration", Version: version, Newest: format.Config})
		}
	}
	root.Content = settings
	return nil
}
