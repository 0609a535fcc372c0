package gitops

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Ref is the full name of a reference, as in "refs/heads/main".
type Ref string

// BranchRef returns the ref of a local branch.
func BranchRef(name string) Ref { return Ref("refs/heads/" + name) }

// TagRef returns the ref of a tag.
func TagRef(name string) Ref { return Ref("refs/tags/" + name) }

func (ref Ref) hasPrefix(prefix string) bool { return strings.HasPrefix(string(ref), prefix) }

// valid applies the rules of git-check-ref-format(1) to a name below refs/.
func (ref Ref) valid() bool {
	name := string(ref)
	forbidden := func(c rune) bool { return c <= ' ' || strings.ContainsRune("\x7f~^:?*[\\", c) }
	if !ref.hasPrefix("refs/") || strings.HasSuffix(name, ".") || strings.ContainsFunc(name, forbidden) {
		return false
	}
	for _, sequence := range []string{"..", "@{", "//", "/.", ".lock/"} {
		if strings.Contains(name+"/", sequence) {
			return false
		}
	}
	return true
}

// longestComponent leaves room for a suffix within a file name's 255 bytes.
const longestComponent = 200

// RefSafe turns any text into one component of a ref or a file name. Letters,
// digits, dashes, underscores and the dots that git allows stay as they are;
// every other byte becomes a plus and two hex digits. A result of more than 200
// bytes is cut, and ends in a digest. Distinct texts give distinct results.
func RefSafe(text string) string {
	if text == "" {
		return "+"
	}
	var safe strings.Builder
	for at := 0; at < len(text); {
		c, size := utf8.DecodeRuneInString(text[at:])
		if unicode.IsLetter(c) || unicode.IsDigit(c) || c == '-' || c == '_' || c == '.' && dotAllowed(text, at) {
			safe.WriteRune(c)
			at += size
			continue
		}
		fmt.Fprintf(&safe, "+%02X", text[at])
		at++
	}
	if safe.Len() <= longestComponent {
		return safe.String()
	}
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s++%x", strings.ToValidUTF8(safe.String()[:longestComponent/2], ""), digest[:16])
}

func dotAllowed(text string, at int) bool {
	rest := text[at+1:]
	return at > 0 && text[at-1] != '.' && rest != "" && rest != "lock"
}
