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
