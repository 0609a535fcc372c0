package main

import (
	"io/fs"
	"os"
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/scrum-cli/scrum/sprints/manifest"
)

// The scripts in testdata/script/tag forge sprint-1's record with these commands:
//
//	swap FILE REGEXP TEXT  replace the first match, which must exist
//	redigest               make the manifest's digests those of the documents that are there
//	retag                  amend HEAD with all changes, and tag it with a message that binds its manifest
func init() {
	commands["swap"] = plain(3, cmdSwap)
	commands["redigest"] = plain(0, cmdRedigest)
	commands["retag"] = plain(0, cmdRetag)
	tools = append(tools, "dd", "ssh-keygen")
}

const (
	forgedFolder   = "sprints/sprint-1"
	forgedManifest = forgedFolder + "/" + manifest.FileName
)

func cmdSwap(ts *testscript.TestScript, args []string) {
	text, pattern := ts.ReadFile(args[0]), regexp.MustCompile("(?s)"+args[1])
	match := pattern.FindStringSubmatchIndex(text)
	if match == nil {
		ts.Fatalf("%s has nothing like %s", args[0], args[1])
	}
	swapped := pattern.ExpandString([]byte(text[:match[0]]), args[2], text, match)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), append(swapped, text[match[1]:]...), 0o644))
}

func cmdRedigest(ts *testscript.TestScript, _ []string) {
	record, err := manifest.Parse([]byte(ts.ReadFile(forgedManifest)))
	ts.Check(err)
	clear(record.Documents)
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(forgedFolder)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != manifest.FileName {
			record.Documents[name] = manifest.DigestOf([]byte(ts.ReadFile(forgedFolder + "/" + name)))
		}
		return err
	}))
	encoded, err := record.Encode()
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(forgedManifest), encoded, 0o644))
}

func cmdRetag(ts *testscript.TestScript, _ []string) {
	// Some forgeries leave no manifest, or one that cannot be read.
	content, _ := os.ReadFile(ts.MkAbs(forgedManifest))
	record, _ := manifest.Parse(content)
	message := "Close sprint-1\n\n" + record.Trailers(manifest.DigestOf(content))
	ts.Check(ts.Exec("sh", "-ec", `git add -A; git commit -q --amend --no-edit --allow-empty; git tag -f -m "$1" scrum/sprint-1-close`, "sh", message))
}
