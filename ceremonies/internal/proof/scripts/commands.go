package scripts

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// source is text that holds commands.
type source struct {
	text, dir string
	// shell is false for other languages, in which only names can be made out.
	shell bool
	// direct marks a check's own command, and testing that of the check named test.
	direct, testing bool
}

var (
	comment = regexp.MustCompile(`(?m)(^|\s)#.*`)
	// A computed folder is nearly always the script's own, or the root.
	computedDir  = regexp.MustCompile(`(\$\([^()]*\)|\$\{[^}]*\}|\$\w+)/`)
	unquote      = strings.NewReplacer(`"`, "", "'", "", "\\\r\n", " ", "\\\n", " ", "$(MAKE)", "make", "<", " ", ">", " >")
	pipedToShell = regexp.MustCompile(`\bcat +(\S+) *\| *((ba|da|z|k)?sh)\b`)
	separator    = regexp.MustCompile("[\n;&|(){}\\[\\],`]")
	prefixWord   = regexp.MustCompile(`^(\w+=.*|!|if|then|else|do|while|until|exec|env|time|command)$`)
	interpreter  = regexp.MustCompile(`^((ba|da|z|k)?sh|node|tsx|ts-node|python[\d.]*|ruby|perl|php|source)$`)
	// valueFlag matches an interpreter's flag that takes the next word.
	valueFlag  = regexp.MustCompile(`^([-+][a-z]*[oO]|-[rIWX]|--(require|import|loader|rcfile|init-file))$`)
	wrapper    = regexp.MustCompile(`^(timeout|nice|nohup|stdbuf|sudo|xvfb-run)$`)
	configFlag = regexp.MustCompile(`^(-c|-f|-p|--(config|config-file|rcfile|project|file|makefile))$`)
	configFile = regexp.MustCompile(`(?i)\.(json|ya?ml|toml|ini|cfg)$|conf|rc(\.\w+)?$|makefile`)
	// For these, -f and -p mean something else. A lone -f is what is left of [ -f x ].
	fileCommand = regexp.MustCompile(`^(f|test|rm|cp|mv|git)$`)
)

func isConfig(file string) bool {
	return configFile.MatchString(path.Base(file)) && !IsManifest(file) && !inProduct(file)
}

// scan is no shell parser: it needs only the words, and which of them are run.
func (f *finder) scan(src source) {
	text := unquote.Replace(comment.ReplaceAllString(src.text, ""))
	text = pipedToShell.ReplaceAllString(text, "$2 $1")
	dirs := []string{src.dir, "."}
	for _, command := range separator.Split(computedDir.ReplaceAllString(text, "./"), -1) {
		words := strings.Fields(command)
		for len(words) > 0 && prefixWord.MatchString(words[0]) {
			words = words[1:]
		}
		if len(words) == 0 {
			continue
		}
		words[0] = strings.TrimLeft(words[0], "@+-")
		if words[0] == "cd" && len(words) > 1 {
			dirs = append(dirs, path.Join(src.dir, words[1]), words[1])
		}
		f.noteTools(words)
		f.noteFiles(src, dirs, words)
	}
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
			case inScript && by.testing && f.steers(file):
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
		case strings.IndexAny(word, "-+>") != 0 && (at == 0 || !valueFlag.MatchString(words[at-1])):
			return false
		}
	}
	return false
}

// resolve returns the files that a path or a glob names from any of the folders.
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
