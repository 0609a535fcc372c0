// Package secrets keeps credentials out of what a sprint records and lands. It
// knows the values that the user's environment, .env files and copied files hold,
// and the shapes of well-known tokens.
package secrets

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/scrum-cli/scrum/ceremonies/internal/copies"
	"github.com/scrum-cli/scrum/ceremonies/internal/projectenv"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/redact"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Set is the secrets that are known. It is safe for concurrent use. The zero
// Set knows only the shapes.
type Set struct {
	redact.Set
}

// Known returns the secrets that a job on this machine is given or can easily
// find: in the environment, with what direnv and mise add, in the copied files, and in
// the checkout's .env files and those that git-crypt has decrypted.
func Known(ctx context.Context, repo *gitops.Repository, config config.Config) (*Set, error) {
	copied, err := copies.Find(ctx, repo, config.Workspace.Copy)
	if err != nil {
		return nil, err
	}
	envFiles, err := EnvFiles(ctx, repo)
	if err != nil {
		return nil, err
	}
	s, err := New(slices.Concat(os.Environ(), projectenv.Of(ctx, repo).Variables()), append(copied.Paths(), envFiles...))
	if err != nil {
		return nil, err
	}
	return s, s.learnEncrypted(ctx, repo)
}

// New learns the secrets in environ, whose entries are NAME=value, and in the
// first megabyte of the files at the given paths. A path that is not a readable
// regular file is skipped.
func New(environ []string, files []string) (*Set, error) {
	s := &Set{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		s.learn(name, value)
	}
	for _, file := range files {
		if err := s.learnFile(file); err != nil {
			return nil, fmt.Errorf("look for secrets: %w", err)
		}
	}
	return s, nil
}

// Find returns the secrets in a line, or in any longer text, in order. Tokens
// that are plainly examples are left out.
func (s *Set) Find(line string) []redact.Match {
	var matches []redact.Match
	for _, found := range s.Spans(line) {
		if !isExample(found) {
			matches = append(matches, redact.Match{Name: found.Name, Value: line[found.Start:found.End]})
		}
	}
	return matches
}

func isExample(found redact.Span) bool { return exampleText.MatchString(found.Sample) }

// maxName bounds a name, which a file can make as long as it likes.
const maxName = 64

var (
	urlPassword = regexp.MustCompile(`://[^\s:/@]*:([^\s/"']+)@`)
	// parameter is one setting of a query or a connection string.
	parameter  = regexp.MustCompile(`[?&; ]([\w.-]+)=([^\s&;"']+)`)
	authScheme = regexp.MustCompile(`^(?i:bearer|basic|token) +`)
	notInName  = regexp.MustCompile(`[^\w.-]+`)
)

// learn takes what is secret from a named value.
func (s *Set) learn(name, value string) {
	s.learnInside(name, value)
	if strings.HasPrefix(value, "{") && json.Valid([]byte(value)) {
		s.learnDocument(value)
		return
	}
	// Each line is a secret of its own, so that it is found however it is
	// indented, and no redaction joins two lines.
	level := suspicionOf(name)
	for line := range strings.Lines(value) {
		if line = authScheme.ReplaceAllString(strings.TrimSpace(line), ""); level.accepts(line) {
			s.add(name, line)
		}
	}
}

// learnInside takes the secrets that are part of a value, whatever its name.
func (s *Set) learnInside(name, value string) {
	for _, m := range urlPassword.FindAllStringSubmatch(value, -1) {
		if likely.accepts(m[1]) {
			s.add(name, m[1])
			if plain, err := url.PathUnescape(m[1]); err == nil {
				s.add(name, plain)
			}
		}
	}
	for _, m := range parameter.FindAllStringSubmatch(value, -1) {
		if suspicionOf(m[1]).accepts(m[2]) {
			s.add(name, m[2])
		}
	}
	for _, line := range redact.KeyLines(value) {
		s.add(name, line)
	}
}

// add records a value as it is, and as a URL, a quoted string and UTF-16 text would hold it.
func (s *Set) add(name, value string) {
	if len(value) < redact.MinLength || strings.Contains(value, "\n") {
		return
	}
	name = notInName.ReplaceAllString(name[:min(len(name), maxName)], "_")
	quoted := strconv.Quote(value)
	wide := strings.Join(strings.Split(value, ""), "\x00")
	for _, form := range []string{value, url.QueryEscape(value), quoted[1 : len(quoted)-1], wide} {
		s.Add(redact.Match{Name: name, Value: form})
	}
}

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
