//go:build unix

// Package wallet_test runs the example as it stands, on real PostgreSQL, NATS and Mailpit.
package wallet_test

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

const cleanUp = "Nothing is left behind"

type scenario struct {
	Name, Type    string
	Before, After []step
	Steps         []step
}

type step struct {
	Name   string
	Result struct {
		Status string
		Error  string `json:"error_message"`
	}
}

// failure returns the first step or hook that did not pass, with its message.
func (s scenario) failure() string {
	for _, step := range slices.Concat(s.Before, s.Steps, s.After) {
		if step.Result.Status != "passed" {
			return step.Name + ": " + step.Result.Error
		}
	}
	return ""
}

func buildStepmesh(t *testing.T) string {
	for _, program := range []string{"initdb", "nats-server", "mailpit"} {
		testbed.Program(t, program)
	}
	program := filepath.Join(t.TempDir(), "stepmesh")
	out, err := exec.Command("go", "build", "-ldflags=-w", "-o", program, "../../coordinator/cmd/stepmesh").CombinedOutput()
	require.NoError(t, err, "%s", out)
	return program
}

// run returns each scenario's failure by its name, which is empty for one that passed.
func run(t *testing.T, stepmesh string, status int, flags ...string) map[string]string {
	report := filepath.Join(t.TempDir(), "run.json")
	command := exec.Command(stepmesh, append([]string{"run", "--data", t.TempDir(), "--format", "pretty", "--format", "json:" + report}, flags...)...)
	command.Env = append(os.Environ(), "STEPMESH_KEY=a key that is only for this test")
	out, _ := command.CombinedOutput()
	require.Equal(t, status, command.ProcessState.ExitCode(), "%s", out)
	encoded, err := os.ReadFile(report)
	require.NoError(t, err)
	var features []struct{ Elements []scenario }
	require.NoError(t, json.Unmarshal(encoded, &features))
	failures := map[string]string{}
	for _, feature := range features {
		background := ""
		for _, element := range feature.Elements {
			if element.Type == "background" {
				background = element.failure()
				continue
			}
			failures[element.Name] = cmp.Or(background, element.failure())
		}
	}
	require.Len(t, failures, 22)
	return failures
}

func TestTheJourneyPassesAndLeavesNothingBehind(t *testing.T) {
	failures := run(t, buildStepmesh(t), 0)
	require.Contains(t, failures, cleanUp)
	for name, failure := range failures {
		assert.Empty(t, failure, name)
	}
}

func TestFullEachFaultOfTheAppFailsItsStep(t *testing.T) {
	if os.Getenv("STEPMESH_FULL") == "" {
		t.Skip("this test is for .ci/full")
	}
	stepmesh := buildStepmesh(t)
	for fault, want := range map[string]string{
		"wrong-link":        `^Noor follows the link in it: .*404`,
		"double-event":      `^one payment of 12.50 euros is announced: .*\b2\b`,
		"lost-cents":        `^the books have 12.50 euros from Noor: .*amount.*12\.00`,
		"no-batch":          `the payment is settled: .*pending`,
		"undescribed-reply": `^Noor sees a balance of 87.50 euros: .*\bid\b`,
	} {
		t.Run(fault, func(t *testing.T) {
			failures := run(t, stepmesh, 1, "--use", "app="+fault)
			assert.Regexp(t, "(?s)"+want, failures["A new customer pays 12.50 euros"])
			assert.Empty(t, failures[cleanUp], "failed scenarios clean up too")
		})
	}
	t.Run("payments-stay", func(t *testing.T) {
		failures := run(t, stepmesh, 1, "--use", "app=payments-stay")
		assert.Empty(t, failures["A new customer pays 12.50 euros"])
		assert.Regexp(t, `(?s)payments.*\b21\b`, failures[cleanUp])
	})
}
