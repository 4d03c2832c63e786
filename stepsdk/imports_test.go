package stepsdk_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The linter sees only direct imports.
func TestTheSDKPullsInNothingHeavy(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "google.golang.org/grpc")
	assert.NotRegexp(t, `(?m)nats-io|sqlite|^database/sql$|cucumber|^testing$|stepmesh/coordinator`, string(out))
}
