package acceptance

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAServiceThatEndsWithItsRunIsToldSo(t *testing.T) {
	t.Parallel()
	const alpha = "services:\n  alpha:\n    command: echo \"[$STEPMESH_ONE_RUN]\" > told; exec probe\n    env: {PROBE_TEAM: alpha}\n"
	for name, c := range map[string]struct{ server, want string }{
		"local":  {"", "[1]\n"},
		"lent":   {"up: 'true'\npool: 0\n" + alpha, "[1]\n"},
		"shared": {alpha, "[]\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			if c.server == "" {
				w.write("stepmesh.yaml", alpha)
			} else {
				serveServices(w, c.server)
			}
			w.writeScenario("alpha books one")
			w.mustRun(0, "stepmesh run")
			assert.Equal(t, c.want, w.read("told"))
		})
	}
}
