package call

// Login is what can be told of a CLI's login without asking its vendor.
type Login string

// The states of a login.
const (
	// LoginFound means that there is one, which may yet have expired.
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
