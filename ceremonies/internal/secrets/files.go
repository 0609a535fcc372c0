package secrets

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/scrum-cli/scrum/internal/text"
)

const maxFileBytes = 1 << 20

var (
	// setting is a line of a dotenv, ini, npmrc, TOML or YAML file. One that
	// is commented out still holds a secret.
	setting     = regexp.MustCompile(`([\w.-]+)["']?[ \t]*(?:=|:[ \t])[ \t]*(.*)`)
	quotedValue = regexp.MustCompile(`^(?:"((?:[^"\\]|\\.)*)|'([^']*)|` + "`([^`]*))")
	lineComment = regexp.MustCompile(`\s[#;].*`)
	unescape    = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`, `\$`, `$`)
)

func (s *Set) learnFile(path string) error {
	text, err := readStart(path)
	if err != nil {
		return err
	}
	name := filepath.Base(path)
	if slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(name)) || strings.HasPrefix(text, "{") {
		s.learnDocument(text)
	}
	for _, m := range setting.FindAllStringSubmatch(text, -1) {
		s.learnSetting(m[1], m[2])
	}
	s.learnInside(name, text)
	// A file such as master.key holds one value, and its name is the value's.
	if value := strings.TrimSpace(text); !strings.ContainsAny(strings.TrimRight(value, "="), " \n={") {
		s.learn(strings.TrimSuffix(name, ".txt"), value)
	}
	return nil
}

func readStart(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", nil
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		return "", nil // no job can read it either
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(text.NewReader(io.LimitReader(file, maxFileBytes)))
	// UTF-16 comes without a byte order mark too, as when PowerShell appends to a file.
	return strings.ReplaceAll(string(content), "\x00", ""), err
}

func (s *Set) learnSetting(name, raw string) {
	m := quotedValue.FindStringSubmatch(raw)
	if m == nil {
		s.learn(name, lineComment.ReplaceAllString(raw, ""))
		return
	}
	s.learn(name, unescape.Replace(m[1])+m[2]+m[3])
}

// learnDocument learns from JSON or YAML, where the text is well formed.
func (s *Set) learnDocument(text string) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) == nil {
		s.learnNode("", "", &document)
	}
}

func (s *Set) learnNode(parent, key string, node *yaml.Node) {
	switch node.Kind {
	case yaml.ScalarNode:
		// Only the parent says what "stripe" is, under "secrets".
		if suspicionOf(key) == harmless && suspicionOf(parent) != harmless {
			key = parent + "." + key
		}
		s.learn(key, node.Value)
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			s.learnNode(key, pair[0].Value, pair[1])
		}
	default:
		for _, item := range node.Content {
			s.learnNode(parent, key, item)
		}
	}
}
