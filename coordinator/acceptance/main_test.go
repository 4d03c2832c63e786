//go:build unix

package acceptance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/cucumber/godog"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// bin holds the built programs.
var bin string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	var err error
	bin, err = os.MkdirTemp("", "stepmesh-acceptance-")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(bin)
	args := []string{"build", "-ldflags=-w", "-o", bin + string(filepath.Separator)}
	if racing() {
		args = append(args, "-race")
	}
	build := exec.Command("go", append(args, "./coordinator/cmd/stepmesh", "./stepsdk/internal/...", "./stepsdk/cmd/...", "./teams/...", "./examples/mortgage/hub")...)
	build.Dir = testbed.Root()
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Printf("%s%v\n", out, err)
		return 1
	}
	return m.Run()
}

func racing() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func runFeatures(t *testing.T, tags string) {
	suite := godog.TestSuite{
		ScenarioInitializer: func(sc *godog.ScenarioContext) { initializeScenario(t, sc) },
		// The scenarios mostly wait, so more of them than there are cores can run at once.
		Options: &godog.Options{Format: "progress", NoColors: true, Strict: true, Tags: tags, Concurrency: 4, TestingT: t},
	}
	if suite.Run() != 0 {
		t.Fail()
	}
}

func TestFeatures(t *testing.T) { runFeatures(t, "~@consul") }

func TestFeaturesWithConsul(t *testing.T) {
	testbed.Program(t, "consul")
	runFeatures(t, "@consul")
}
