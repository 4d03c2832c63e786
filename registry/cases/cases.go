// Package cases finds the public test data, which is kept beside the checkout.
// Only tests import it.
package cases

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Dir returns the folder of test data with this name, or skips the test.
func Dir(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	dir := filepath.Join(filepath.Dir(here), "..", "..", "..", "shared", "cases", name)
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("the test data ../shared/cases/%s is absent", name)
	}
	return dir
}

// Glob returns the files that match in that folder. It fails the test if none does.
func Glob(t testing.TB, name, glob string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(Dir(t, name), glob))
	if err != nil || len(files) == 0 {
		t.Fatalf("no test data matches %s/%s (%v)", name, glob, err)
	}
	return files
}
