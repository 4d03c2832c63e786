//go:build unix

package acceptance

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// crashingAlpha is a service that cannot start while the file broken exists.
const crashingAlpha = `services:
  alpha:
    command: test ! -e broken && exec probe
    env: {PROBE_TEAM: alpha}
`

func serveServices(w *world, config string) {
	w.write("server.yaml", config)
	w.startServer("--config server.yaml")
	w.must("ada", "ProjectService/CreateProject", object{"name": "shop"})
	w.env = append(w.env, "STEPMESH_SERVER="+w.vars["server"], "STEPMESH_PROJECT=shop")
}

func (w *world) writeScenario(steps ...string) {
	w.write("features/a.feature", "Feature: A\nScenario: A\n* "+strings.Join(steps, "\n* ")+"\n")
}

// crash kills the process that makes an entry, once it has made it.
func (w *world) crash(entry string) {
	w.await("the ledger shows "+entry, func() bool { return strings.Contains(strings.Join(w.entries(), "\n"), entry) })
	require.NoError(w.t, syscall.Kill(w.line(entry).Process, syscall.SIGKILL))
}

func (w *world) awaitServerLog(text string) {
	w.await("the coordinator logs "+text, func() bool { return strings.Contains(w.server.stderr.String(), text) })
}

func TestAServiceThatCrashesUnderServeComesBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	serveServices(w, crashingAlpha)
	w.writeScenario("alpha holds until paid", "alpha books one")
	w.background = w.start("stepmesh run")
	w.await("the step is in flight", func() bool { return len(w.entries()) > 0 })
	w.write("broken", "")
	w.crash("alpha holds paid")
	w.awaitServerLog(`"after":"2s"`)
	assert.Contains(t, w.server.stderr.String(), `"msg":"a service has crashed, and is started again","service":"alpha"`)
	require.NoError(t, os.Remove(w.path("broken")))
	w.write("paid", "")
	assert.Equal(t, 1, w.finish(w.background).status())
	assert.Contains(t, w.background.stdout.String(), "outcome unknown")

	w.writeScenario("alpha books two")
	w.mustRun(0, "stepmesh run")
	assert.Equal(t, []string{"alpha holds paid", "alpha books two"}, w.entries())
}

func TestARestartBringsNoStateBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	serveServices(w, crashingAlpha+"  shopping: {command: echo $$ > shopping.pid; exec shopping}\n")
	w.write("features/a.feature", "Feature: A\nScenario: A\nGiven a total of 5\nWhen alpha holds until paid\nThen a total of 0\n")
	w.background = w.start("stepmesh run")
	w.await("the scenario has its state", func() bool { return len(w.entries()) > 0 })
	var pid int
	_, err := fmt.Sscan(w.read("shopping.pid"), &pid)
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	w.awaitServerLog(`"service":"shopping"`)
	w.write("paid", "")
	assert.Equal(t, 1, w.finish(w.background).status())
	assert.Contains(t, w.background.stdout.String(), "state lost (team shopping)")
}

func TestALentCopyRestartsWhatCrashesAndNotWhatAScenarioKills(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	serveServices(w, "up: 'true'\npool: 0\n"+crashingAlpha+"  beta: {command: probe, env: {PROBE_TEAM: beta}}\n  gamma: {command: probe, env: {PROBE_TEAM: gamma}}\n")
	w.writeScenario("beta books one", "Stepmesh kills alpha", "gamma holds until paid", "beta books two", "gamma holds until seen")
	w.background = w.start("stepmesh run")
	w.await("alpha has been killed", func() bool { return len(w.entries()) == 2 })
	w.crash("beta books one")
	w.awaitServerLog(`"service":"beta"`)
	w.write("paid", "")
	// By now beta has waited out a back-off that began after alpha's end.
	w.await("beta is back", func() bool { return strings.Contains(strings.Join(w.entries(), "\n"), "gamma holds seen") })
	assert.NotEqual(t, w.line("beta books one").Process, w.line("beta books two").Process)
	addresses, err := filepath.Glob(w.path("server/services/*/alpha/address"))
	require.NoError(t, err)
	require.Len(t, addresses, 1)
	address, err := os.ReadFile(addresses[0])
	require.NoError(t, err)
	_, err = net.Dial("tcp", strings.TrimSpace(string(address)))
	require.ErrorIs(t, err, syscall.ECONNREFUSED, "alpha stays down")
	w.write("seen", "")
	assert.Zero(t, w.finish(w.background).status(), w.background)
	assert.NotContains(t, w.server.stderr.String(), `"service":"alpha"`)
}

func TestARestartThatCrashesFailsItsStep(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	serveServices(w, `up: 'true'
services:
  alpha:
    command: echo >> starts; test $(wc -l < starts) -ne 2 && exec probe
    env: {PROBE_TEAM: alpha}
`)
	w.writeScenario("Stepmesh restarts alpha", "alpha books one")
	assert.Contains(t, w.mustRun(1, "stepmesh run").stdout.String(), "service alpha ended before it served its steps")
}
