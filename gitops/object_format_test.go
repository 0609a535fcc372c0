package gitops

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Each of these takes go-git as the reference, for every object that both accept.

const (
	someID       = "0123456789abcdef0123456789abcdef01234567"
	someIdentity = "Dev <dev@example.com> 1700000000 +0100\n"
)

func FuzzParseCommit(f *testing.F) {
	people := "author " + someIdentity + "committer " + someIdentity
	f.Add("tree " + someID + "\n" + people + "\nStart\n")
	f.Add("tree " + someID + "\nparent " + someID + "\nparent " + someID + "\n" + people + "gpgsig a\n \n b\n\nMerge\n\nparent x\n")
	f.Add("tree " + someID + "\n" + people + "parent " + someID + "\n\n")
	f.Fuzz(func(t *testing.T, content string) {
		got, err := parseCommit(rawObject{content: []byte(content)})
		var want object.Commit
		if err != nil || want.Decode(memoryObject(plumbing.CommitObject, []byte(content))) != nil {
			return
		}
		same := func(a Hash, b plumbing.Hash) bool { return strings.EqualFold(string(a), b.String()) }
		if !same(got.Tree, want.TreeHash) || !slices.EqualFunc(got.Parents, want.ParentHashes, same) || got.Message != want.Message {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func FuzzParseTag(f *testing.F) {
	header := "object " + someID + "\ntype commit\ntag v1\ntagger " + someIdentity + "\n"
	f.Add(header + "Close\n")
	f.Add(header + "-----BEGIN PGP MESSAGE-----\nClose\n-----BEGIN SSH SIGNATURE-----\nx\n")
	f.Fuzz(func(t *testing.T, content string) {
		got, err := parseTag(rawObject{content: []byte(content)})
		var want object.Tag
		if err != nil || want.Decode(memoryObject(plumbing.TagObject, []byte(content))) != nil {
			return
		}
		if !strings.EqualFold(string(got.Target), want.Target.String()) || got.Message != want.Message || got.Signed != (want.PGPSignature != "") {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func FuzzParseTree(f *testing.F) {
	id := "\x00" + someID[:20]
	f.Add("100664 a.b" + id + "40000 a" + id + "100744 run me" + id + "120000 x" + id + "160000 y" + id)
	f.Add("100644 cut\x00short")
	f.Fuzz(func(t *testing.T, content string) {
		got, err := parseTree(rawObject{content: []byte(content)})
		var tree object.Tree
		if wantErr := tree.Decode(memoryObject(plumbing.TreeObject, []byte(content))); err != nil || wantErr != nil {
			if err == nil || wantErr == nil {
				t.Errorf("got the error %v, want %v", err, wantErr)
			}
			return
		}
		want := map[string]Entry{}
		for _, entry := range tree.Entries {
			want[entry.Name] = Entry{Mode: Mode(entry.Mode), Hash: hashOf(entry.Hash)}
		}
		if !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
