package secrets

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/internal/redact"
)

// A shorter value would turn up by chance in ordinary text.
const (
	// minWordLength is for a value that does not mix letters and digits.
	minWordLength = 12
	// minRandomLength is for a value whose name only hints at a secret.
	minRandomLength = 16
	minDistinct     = 5
)

// suspicion is what a name says about its value.
type suspicion int

const (
	harmless suspicion = iota
	// possible names, such as MAPS_KEY, hold a secret if it looks random.
	possible
	// likely names, such as DB_PASSWORD, hold one unless it is a placeholder.
	likely
)

const secretWord = `(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|AUTHORIZATION|(?:^|_)PASS|_PWD|` +
	`(?:API|PRIVATE|SECRET|ACCESS|SIGNING|ENCRYPTION|MASTER)_?KEY)S?`

var (
	nameWord = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
	// Names are matched in capitals, with _ between their words.
	secretName  = regexp.MustCompile(secretWord + `$`)
	hintingName = regexp.MustCompile(secretWord + `_|(?:^|_)(?:KEY|AUTH|SALT|SK|PAT|PW|JWT|BEARER|COOKIE|HMAC)$`)
	// describingName is that of something public, or of a fact about a secret.
	describingName = regexp.MustCompile(`(?:^|_)(?:PUBLIC|PUBLISHABLE)_|(?:CACHE|^GPG)_KEY$|` +
		`_(?:FILE|PATH|DIR|SOCK|URL|URI|ENDPOINT|HOST|NAME|ID|ARN|EMAIL|TYPE|HELPER|COMMAND|VERSION|EXPIRY|AT)$`)

	exampleText = regexp.MustCompile(`(?i)example|placeholder|redacted|change[-_ ]?(?:me|this)|replace[-_ ]?(?:me|this)|` +
		`dummy|(?:^|[-_ ])your[-_ ]|x{6}|0{12}`)
	// stockValue is what people type for a database on their own machine.
	stockValue = regexp.MustCompile(`(?i)^(?:[-_ .]|my|a|not|test(?:ing)?|dev(?:elopment)?|local|fake|admin|root|user|` +
		`postgres(?:ql)?|api|key|token|secret|pass(?:word)?|123(?:45?6?)?)+$`)
	// notAValue is a reference, a piece of code, a path, a URL or a PEM's frame.
	notAValue = regexp.MustCompile(`^(?:<.*>$|\$\{|\$\(|\$[A-Z_]+$|\{\{|process\.env|[A-Za-z_][\w.]*[(\[].*[)\]][,;]?$|` +
		`(?:~|\.\.?)/|[a-z][a-z0-9+]*://|-----)|\.(?:json|pem|key|p12|txt)$|[*•]{4}`)
	randomBase64 = regexp.MustCompile(`^[A-Za-z0-9+/]{32,}=*$`)
)

func suspicionOf(name string) suspicion {
	name = strings.ToUpper(strings.Join(nameWord.FindAllString(name, -1), "_"))
	switch {
	case describingName.MatchString(name):
		return harmless
	case secretName.MatchString(name):
		return likely
	case hintingName.MatchString(name):
		return possible
	}
	return harmless
}

// accepts reports whether a value under such a name is a secret.
func (level suspicion) accepts(value string) bool {
	if level == harmless || len(value) < redact.MinLength || isPlaceholder(value) {
		return false
	}
	mixed := strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
	if level == possible {
		return mixed && len(value) >= minRandomLength && !strings.Contains(value, " ")
	}
	return mixed || len(value) >= minWordLength
}

// isPlaceholder reports whether a value is only a placeholder for a secret.
func isPlaceholder(value string) bool {
	// One in 64 base64 secrets starts with a slash, and is no path.
	if value[0] == '/' && (!randomBase64.MatchString(value) || !redact.MixedCase(value)) {
		return true
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values([]byte(value)))))
	return distinct < minDistinct || exampleText.MatchString(value) || stockValue.MatchString(value) || notAValue.MatchString(value)
}
