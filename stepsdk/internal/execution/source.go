package execution

import (
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const sdkPath = "github.com/stepmesh/stepmesh/stepsdk"

var build = sync.OnceValue(func() debug.BuildInfo {
	if info, ok := debug.ReadBuildInfo(); ok {
		return *info
	}
	return debug.BuildInfo{}
})

// Locate names a line from the root of its module, so that a manifest does not
// depend on where it was built.
func Locate(function, file string, line int) *stepv1.Location {
	pkg := strings.TrimSuffix(packageOf(function), "_test")
	if pkg == "main" {
		pkg = strings.TrimSuffix(build().Path, ".test")
	}
	if pkg == build().Main.Path || pkg == "command-line-arguments" {
		pkg = ""
	}
	dir := strings.TrimPrefix(pkg, build().Main.Path+"/")
	return &stepv1.Location{File: path.Join(dir, path.Base(file)), Line: uint32(line)}
}

func packageOf(function string) string {
	function, _, _ = strings.Cut(function, "[")
	slash := strings.LastIndexByte(function, '/') + 1
	name, _, _ := strings.Cut(function[slash:], ".")
	return function[:slash] + strings.ReplaceAll(name, "%2e", ".")
}

// teamFrames returns the calling frames that are the team's own code, innermost first.
func teamFrames() []runtime.Frame {
	counters := make([]uintptr, 64)
	frames := runtime.CallersFrames(counters[:runtime.Callers(2, counters)])
	var own []runtime.Frame
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !machinery(packageOf(frame.Function)) {
			own = append(own, frame)
		}
	}
	return own
}

func machinery(pkg string) bool {
	roots := []string{"runtime", "internal", "reflect", "testing", sdkPath, "github.com/stretchr/testify", "github.com/cucumber/godog"}
	return !strings.HasSuffix(pkg, "_test") &&
		slices.ContainsFunc(roots, func(root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") })
}

// Caller returns the line of the team's code that called into the SDK.
func Caller() *stepv1.Location {
	for _, frame := range teamFrames() {
		return Locate(frame.Function, frame.File, frame.Line)
	}
	return nil
}

func callers() string {
	var lines []string
	for _, frame := range teamFrames() {
		at := Locate(frame.Function, frame.File, frame.Line)
		lines = append(lines, fmt.Sprintf("%s:%d %s", at.GetFile(), at.GetLine(), path.Base(frame.Function)))
	}
	return strings.Join(lines, "\n")
}
