// Package version says which Stepmesh this is.
package version

import "runtime/debug"

// String returns the version that Go stamped into the build.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
