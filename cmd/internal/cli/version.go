package cli

import "runtime/debug"

// release overrides the module's version. A release build sets it with -ldflags=-X.
var release string

// Version is that of the module from which the program was built.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
