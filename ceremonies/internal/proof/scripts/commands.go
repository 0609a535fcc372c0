package scripts

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/shell"
)

// source is text that holds commands.
type source struct {
	text, dir string
	// shell is false for other languages, in which only names can be made out.
	shell bool
	// recipes marks a Makefile or a justfile, which is shell only line by line.
	recipes bool
	// direct marks a check's own command, and testing that of the check named test.
	direct, testing bool
}

var (
	// A computed directory is nearly always the script's own, or the root.
	computedDir = regexp.MustCompile(`\$+\{?\w*\}?/`)
	// takesScript matches a word that is followed by a script.
	takesScript = regexp.MustCompile(`^(-[a-z]*c|eval|<<)$`)
	prefixWord  = regexp.MustCompile(`^(\w+=.*|!|if|then|else|do|while|until|exec|env|time|command)$`)
	interpreter = regexp.MustCompile(`^((ba|da|z|k)?sh|node|tsx|ts-node|python[\d.]*|ruby|perl|php|source)$`)
	// valueFlag matches an interpreter's flag that takes the next word.
	valueFlag  = regexp.MustCompile(`^([-+][a-z]*[oO]|-[rIWX]|--(require|import|loader|rcfile|init-file))$`)
	wrapper    = regexp.MustCompile(`^(timeout|nice|nohup|stdbuf|sudo|xvfb-run)$`)
	configFlag = regexp.MustCompile(`^(-c|-f|-p|--(config|config-file|rcfile|project|file|makefile))$`)
	configFile = regexp.MustCompile(`(?i)\.(json|ya?ml|toml|ini|cfg)$|conf|rc(\.\w+)?$|makefile`)
	// For these, -f and -p mean something else. A lone -f is what is left of [ -f x ].
	fileCommand = regexp.MustCompile(`^(f|\[|test|rm|cp|mv|git)$`)
)

func isConfig(file string) bool {
	return configFile.MatchString(path.Base(file)) && !IsManifest(file) && !inProduct(file)
}

// scan needs only the words, and which of them are run.
func (f *finder) scan(src source) {
	split := names
	if src.recipes {
		split = recipeCommands
	} else if src.shell {
		split = shellCommands
	}
	dirs := []string{src.dir, "."}
	for _, words := range split(strings.ReplaceAll(src.text, "$(MAKE)", "make")) {
		for len(words) > 0 && prefixWord.MatchString(words[0]) {
			words = words[1:]
		}
		if len(words) == 0 {
			continue
		}
		for i, word := range words {
			words[i] = computedDir.ReplaceAllString(word, "./")
		}
		// In a Makefile, marks and variables such as $(Q) may come before the name.
		words[0] = cmp.Or(strings.TrimLeft(words[0], "@+-$"), "$")
		if words[0] == "cd" && len(words) > 1 {
			dirs = append(dirs, path.Join(src.dir, words[1]), words[1])
		}
		f.noteTools(words)
		f.noteFiles(src, dirs, words)
	}
}

var (
	// unescapeMake joins continued lines, and undoes the doubling of $ in a recipe.
	unescapeMake = strings.NewReplacer("$$", "$", "\\\r\n", " ", "\\\n", " ")
	// interpolation is a justfile's {{expression}}.
	interpolation = regexp.MustCompile(`\{\{[\w ()]*\}\}`)
)

// recipeCommands reads text line by line. As a whole a Makefile may happen to parse,
// and mean something else: to Bash, @(cd web && ./test.sh) is a pattern.
func recipeCommands(text string) (commands [][]string) {
	for line := range strings.Lines(unescapeMake.Replace(text)) {
		line = interpolation.ReplaceAllLiteralString(strings.TrimLeft(line, "\t @+-"), "${x}")
		commands = append(commands, shellCommands(line)...)
	}
	return commands
}

// shellCommands returns the words of each command, also of those in quotes. Text
// that is not shell as a whole is read line by line.
func shellCommands(script string) (commands [][]string) {
	lists, err := shell.WordLists(script)
	if err != nil && !strings.Contains(strings.TrimSpace(script), "\n") {
		return names(script)
	}
	if err != nil {
		return recipeCommands(script)
	}
	for _, words := range lists {
		commands = append(commands, words)
		for i, word := range words[1:] {
			switch {
			case !strings.ContainsAny(word, " \n,;&|"):
			case takesScript.MatchString(words[i]):
				commands = append(commands, shellCommands(word)...)
			default:
				commands = append(commands, names(": "+word)...)
			}
		}
	}
	return commands
}

var (
	comment     = regexp.MustCompile(`(?m)(^|\s)#.*`)
	punctuation = regexp.MustCompile("[\n;&|(){}\\[\\],`]")
	unquote     = strings.NewReplacer(`"`, "", "'", "", "<", " ", ">", " >")
)

// names splits text in any language into runs of words, which may name files.
func names(code string) (runs [][]string) {
	for _, run := range punctuation.Split(unquote.Replace(comment.ReplaceAllString(code, "")), -1) {
		runs = append(runs, strings.Fields(run))
	}
	return runs
}

func (f *finder) noteFiles(src source, dirs, words []string) {
	inScript := false // the words are now a script's arguments
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		if !joined {
			flag, value = words[max(i-1, 0)], word
		}
		by := src
		if strings.Contains(value, "*") {
			by.direct, by.testing = false, false // a glob singles out no file
		}
		for _, file := range f.resolve(dirs, value) {
			switch {
			case configFlag.MatchString(flag) && !fileCommand.MatchString(words[0]) && isConfig(file):
				f.named[file] = true
			case src.shell && executed(words, i):
				f.runs(file, by)
				inScript = true
			case inScript && by.testing && f.isSettingsArg(file):
				f.named[file] = true
			default:
				f.mentions(file)
			}
		}
	}
}

// executed reports whether a word is the command, or what an interpreter runs.
func executed(words []string, i int) bool {
	if i == 0 {
		return strings.Contains(words[0], "/")
	}
	if words[0] == "include" || words[0] == "." && i == 1 {
		return true
	}
	isPath := func(word string) bool { return strings.Contains(word, "/") }
	if wrapper.MatchString(words[0]) && slices.IndexFunc(words, isPath) == i && strings.HasPrefix(words[i], "./") {
		return true
	}
	for at, word := range slices.Backward(words[:i]) {
		switch {
		case word == "-n" || word == "--check":
			return false
		case interpreter.MatchString(path.Base(word)):
			return true
		case at == 0 && word == "$":
			// A variable such as $PYTHON names the program.
			return isPath(words[i]) && slices.Contains(callable, path.Ext(words[i]))
		case strings.IndexAny(word, "-+>") != 0 && (at == 0 || !valueFlag.MatchString(words[at-1])):
			return false
		}
	}
	return false
}

// resolve returns the files that a path or a glob names from any of the directories.
func (f *finder) resolve(dirs []string, word string) []string {
	var files []string
	for _, dir := range dirs {
		name := path.Join(dir, word)
		if f.exists[name] {
			files = append(files, name)
		}
		if !strings.Contains(word, "/*") {
			continue
		}
		for _, file := range f.Paths {
			if ok, _ := path.Match(name, file); ok {
				files = append(files, file)
			}
		}
	}
	return files
}
