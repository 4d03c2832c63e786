//go:build unix

package acceptance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

const (
	anotherKey = "STEPMESH_KEY=a key that no run was started with"
	secretPin  = "params: {pin: {env: PIN}}\n"
	afterALock = "@exclusive\nFeature: Next\nScenario: Next\nGiven alpha books next\n"
)

// waitingWithALock returns a feature whose scenario has clean-up, and waits for a day after a step.
func waitingWithALock(step string) string {
	return "@hooks @exclusive\nFeature: Waiting\nScenario: Waiting\nGiven " + step + "\nAnd after 1 day alpha books late\n"
}

func TestAServedRunWhoseKeyIsLostIsNamedAndCanBeGivenUp(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		config, step string
		postgres     bool
	}{
		"a secret parameter": {config: secretPin, step: "alpha books early"},
		"a step's secret":    {config: "params: {word: open-sesame}\n", step: "alpha hides the parameter word, reversed, as code"},
		"on PostgreSQL":      {config: secretPin, step: "alpha books early", postgres: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.env = append(w.env, "PIN=open sesame")
			if c.postgres {
				c.config += "database: " + testbed.StartPostgreSQL(t).NewDatabase(t)
			}
			w.shared(c.config, "alpha")
			w.write("a.feature", waitingWithALock(c.step))
			w.write("b.feature", afterALock)
			w.background = w.start("stepmesh run a.feature")
			w.await("the scenario waits", func() bool {
				_, answer := w.call("ada", "RunService/GetRun", object{"run": 1})
				return answer.number("summary.progress.waiting") == 1
			})
			w.background.kill()
			w.stopServer()

			w.startServer("--config server.yaml", anotherKey)
			assert.Regexp(t, `another key.*"runs":\[1\]`, w.server.stderr.String())
			w.mustRun(0, "stepmesh cancel 1")
			assert.Contains(t, w.mustRun(1, "stepmesh follow 1").stdout.String(), "the key to its secrets is lost")
			w.mustRun(0, "stepmesh run b.feature")
			assert.Zero(t, w.count("cleans up")+w.count("books late"))
		})
	}
}

func TestResumeGivesUpARunWhoseKeyIsLost(t *testing.T) {
	t.Parallel()
	for name, teams := range map[string]string{
		"with a team":    "teams: [<alpha>]\n",
		"with a service": "services: {alpha: {command: probe, env: {PROBE_TEAM: alpha, PROBE_INSTANCE: alpha}}}\n",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.env = append(w.env, "PIN=open sesame", "STEPMESH_LINGER=1m")
			if strings.Contains(teams, "<alpha>") {
				w.probe("alpha")
			}
			w.write("stepmesh.yaml", w.expand("params: {pin: {env: PIN}, db: 'postgres://bob:hunter2hunter2@db/shop'}\n"+teams))
			w.write("a.feature", waitingWithALock("alpha holds until open"))
			w.write("b.feature", afterALock)
			w.background = w.start("stepmesh run a.feature")
			w.await("the step runs", func() bool {
				require.True(t, w.background.running(), w.background)
				return w.count("holds") == 1
			})
			w.background.kill()
			w.write("open", "")

			w.env = append(w.env, anotherKey)
			assert.Contains(t, w.mustRun(2, "stepmesh resume").stderr.String(), "stepmesh resume RUN --cancel")
			assert.Contains(t, w.mustRun(1, "stepmesh resume --cancel").stdout.String(), "the key to its secrets is lost")
			w.mustRun(0, "stepmesh run b.feature")
			assert.Zero(t, w.count("cleans up"))
		})
	}
}
