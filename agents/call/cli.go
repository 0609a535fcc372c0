package call

// Login is what is known of a CLI's login without asking its vendor.
type Login string

// The states of a login.
const (
	// LoginFound means that there is one, although it may have expired.
	LoginFound   Login = "found"
	LoginMissing Login = "missing"
	// LoginUnknown means that only a call would tell.
	LoginUnknown Login = "unknown"
)

// Account is a login, and who is billed for the calls that use it.
type Account struct {
	Login Login
	// Billed is as in "your Claude subscription", or empty if that is not known.
	Billed string
	// FlatRate means that a call adds nothing to the bill.
	FlatRate bool
	// Unused names a subscription that is logged in too, and that Billed takes precedence over.
	Unused string
}

// State says what a CLI needs of its own directories when it is confined. All that
// is not listed as shared is read-only, or discarded when the call ends, so a file
// that a later version starts to load is safe from the start.
type State struct {
	// Dirs are the directories of which the CLI gets a private view.
	Dirs []string
	// Scratch are globs of the names in Dirs that start out missing. The CLI must write
	// to them, and nothing that it writes there has to persist.
	Scratch []string
	// Shared are the directories whose contents persist: the conversations.
	Shared []string
	// Markers are read-only files, with their text, that the CLI uses to find the shared directories.
	Markers map[string]string
	// Logins are the files that the CLI rewrites when it renews a token. They need not exist.
	Logins []string
	// LoginDir, if set, is one of Shared in which the logins appear too, so that
	// the locks beside them are the same for all calls.
	LoginDir string
	// RenamesLogins means that the CLI cannot rewrite a login in place. It is
	// given links to copies in LoginDir, which are kept equal to the user's.
	RenamesLogins bool
	// Locks are empty files that it locks together with the user's own conversations.
	Locks []string
	// Env points the CLI at the shared directories.
	Env Env
}
