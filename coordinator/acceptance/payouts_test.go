//go:build unix

package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

const payoutMapping = `team: bank
system: Hub
correlation: case
listen: 127.0.0.1:${INBOX_PORT}
inbox: ${INBOX}
data:
  the case is {string}: case
mappings: {rest: rest}
channels:
  rest:
    participants:
      Bank:
        receives:
          Payout:
            rest: POST /payouts/{case}
`

const payoutFeature = `Feature: Payouts
  Scenario: One payout
    Given the case is "C-1"
    Then Bank receives "Payout" from Hub
    And alpha holds until over
`

// payouts is a run whose scenario has received its one payout, and is held in a later step of another team.
// The test plays the system, which reaches the messaging team through a proxy.
type payouts struct {
	*world
	inbox string
	// port is where the proxy sends calls. The next one is free for a second instance.
	port atomic.Int64
}

func newPayouts(t *testing.T, env ...string) *payouts {
	t.Parallel()
	p := &payouts{world: newWorld(t)}
	p.port.Store(int64(testbed.FixedPorts(t, 2)))
	front := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", p.port.Load())})
	}})
	t.Cleanup(front.Close)
	p.inbox = front.URL
	p.write("mapping.yaml", payoutMapping)
	p.write("payout.feature", payoutFeature)
	p.startBank("bank", env...)
	p.probe("alpha")
	p.payOut(http.StatusAccepted)
	p.background = p.start("stepmesh run payout.feature --team <bank> --team <alpha>")
	p.await("the last messaging step is over", func() bool { return slices.Contains(p.entries(), "alpha holds over") })
	return p
}

func (p *payouts) startBank(name string, env ...string) {
	p.serve(name, "stepmesh-messaging mapping.yaml", append(env, "INBOX="+p.inbox, fmt.Sprint("INBOX_PORT=", p.port.Load()))...)
}

func (p *payouts) startBankAgain() { p.startBank("bank", "STEPMESH_LISTEN="+p.vars["bank"]) }

func (p *payouts) tellBankToStop() {
	bank := p.teams["bank"]
	require.NoError(p.t, bank.command.Process.Signal(syscall.SIGTERM))
	p.awaitText(&bank.stderr, "draining")
}

func (p *payouts) payOut(status int) {
	response, err := http.Post(p.inbox+"/payouts/C-1", "", nil)
	require.NoError(p.t, err)
	require.NoError(p.t, response.Body.Close())
	require.Equal(p.t, status, response.StatusCode)
}

// ends lets the scenario go on, and checks how the run ends.
func (p *payouts) ends(status int, shown string) {
	p.write("over", "")
	run := p.finish(p.background)
	assert.Equal(p.t, status, run.status(), run)
	assert.Contains(p.t, run.stdout.String(), shown)
}

const (
	unexpectedPayout = `Bank got "Payout", which the scenario does not expect`
	bankIsGone       = "team bank keeps a scenario's state in its process"
)

func TestASecondPayoutFailsTheScenario(t *testing.T) {
	p := newPayouts(t)
	p.payOut(http.StatusAccepted)
	p.ends(1, unexpectedPayout)
}

func TestASecondPayoutIsNotLostToAKill(t *testing.T) {
	p := newPayouts(t)
	p.payOut(http.StatusAccepted)
	p.teams["bank"].kill()
	p.startBankAgain()
	p.ends(1, bankIsGone)
}

func TestASecondPayoutIsNotMissedWhileTheTeamIsDown(t *testing.T) {
	p := newPayouts(t, "STEPMESH_DRAIN=0s")
	p.tellBankToStop()
	assert.Zero(t, p.finish(p.teams["bank"]).status())
	p.payOut(http.StatusBadGateway)
	p.startBankAgain()
	p.ends(1, bankIsGone)
}

func TestASecondPayoutIsSeenByATeamThatDrains(t *testing.T) {
	p := newPayouts(t, "STEPMESH_DRAIN=10m")
	p.tellBankToStop()
	p.payOut(http.StatusAccepted)
	p.ends(1, unexpectedPayout)
}

func TestASecondPayoutIsNotLostToASecondInstance(t *testing.T) {
	p := newPayouts(t, "STEPMESH_DRAIN=10m")
	p.port.Add(1)
	p.startBank("successor")
	p.tellBankToStop()
	p.payOut(http.StatusAccepted)
	p.ends(1, "another instance answers at the inbox")
}

func TestOnePayoutPassesAtATeamThatDrains(t *testing.T) {
	p := newPayouts(t, "STEPMESH_DRAIN=10m")
	p.tellBankToStop()
	p.ends(0, "1 passed")
	assert.Zero(t, p.finish(p.teams["bank"]).status())
}
