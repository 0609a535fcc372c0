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

// Probe runs a CLI with arguments that spend nothing, and returns its stdout
// and its exit status, which is -1 if it did not run to its end.
type Probe func(args ...string) (stdout string, status int)
