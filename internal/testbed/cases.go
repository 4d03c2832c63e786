// Package testbed gives tests what lies outside the checkout: the public test data
// and real servers. Only tests import it.
package testbed

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the folder of the checkout.
func Root() string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "..", "..")
}

// Cases returns the files that match in a folder of ../shared/cases. It skips the
// test if the folder is absent, and fails it if nothing there matches.
func Cases(t testing.TB, folder, glob string) []string {
	t.Helper()
	dir := filepath.Join(Root(), "..", "shared", "cases", folder)
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("the test data ../shared/cases/%s is absent", folder)
	}
	files, err := filepath.Glob(filepath.Join(dir, glob))
	if err != nil || len(files) == 0 {
		t.Fatalf("no test data matches %s/%s (%v)", folder, glob, err)
	}
	return files
}
