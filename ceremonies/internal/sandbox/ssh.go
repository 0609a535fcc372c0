package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// SystemSSHConfig is the file that every user's ssh reads.
const SystemSSHConfig = "/etc/ssh/ssh_config"

// OwnSSHIncludes returns rules that put copies, which it makes in dir, in the place of
// other users' files that an ssh configuration includes. In a sandbox root's files seem
// to be nobody's, and ssh then refuses to start. What cannot be copied is left for ssh to report.
func OwnSSHIncludes(config, dir string) (rules []Rule) {
	files := []string{config}
	for i := 0; i < len(files); i++ {
		content, err := os.ReadFile(files[i])
		if err != nil {
			continue
		}
		for _, file := range sshIncludes(string(content), filepath.Dir(config)) {
			if !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
		// The first file's owner is not checked.
		if i > 0 && !isOwn(files[i]) {
			EnsureDirs(dir)
			if own := filepath.Join(dir, strconv.Itoa(i)); replace(own, content) == nil {
				rules = append(rules, Alias(own, files[i])...)
			}
		}
	}
	return rules
}

// sshIncludes returns the files that a configuration's Include lines name.
func sshIncludes(config, dir string) (files []string) {
	for line := range strings.Lines(config) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n=\"", r) })
		if len(words) == 0 || !strings.EqualFold(words[0], "Include") {
			continue
		}
		for _, pattern := range words[1:] {
			if !filepath.IsAbs(pattern) {
				pattern = filepath.Join(dir, pattern)
			}
			matches, _ := filepath.Glob(pattern)
			files = append(files, matches...)
		}
	}
	return files
}

func isOwn(path string) bool {
	info, err := os.Stat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}

// replace never writes through a link that a job left in the file's place.
func replace(path string, content []byte) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}
