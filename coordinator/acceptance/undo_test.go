//go:build unix

package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const undoFile = `team: shop
connections:
  api: {url: "${API}"}
steps:
  "{name:word} is made":
    - &make
      call: api POST /<name>
      keep: {id: $.id}
      undo: {call: "api DELETE /${session.id}"}
  "{name:word} is made wrongly":
    - <<: *make
      expect: {json: {id: other}}
  "{name:word} is made before a stall":
    - *make
    - call: api POST /stall
  "{name:word} is made before a short stall":
    timeout: 2s
    actions: [*make, call: api POST /stall]
  "{name:word} is missing":
    - {call: api GET /<name>, expect: {status: 404}}
  "{word:word} and {day} are the file's too":
    - {call: "api GET /${new.word}-${date.today+1}", expect: {json: {id: <word>-<day>}}}
  "{day} is the file's working day too":
    - {call: "api GET /${date.working+9}", expect: {json: {id: <day>}}}
`

// undoing is a team with no code. The test plays its API, in which "stall" never answers, and "broken" and "stuck" cannot be deleted.
type undoing struct {
	*world
	api   string
	mu    sync.Mutex
	calls []string
}

func newUndoing(t *testing.T, steps ...string) *undoing {
	t.Parallel()
	u := &undoing{world: newWorld(t)}
	server := httptest.NewServer(u)
	t.Cleanup(server.Close)
	u.api = server.URL
	u.write("team.yaml", undoFile)
	u.write("a.feature", "Feature: Undo\nScenario: One\n* "+strings.Join(steps, "\n* ")+"\n")
	u.startShop("state")
	u.probe("alpha")
	return u
}

func (u *undoing) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call := r.Method + " " + r.URL.Path
	u.mu.Lock()
	u.calls = append(u.calls, call)
	u.mu.Unlock()
	switch call {
	case "POST /stall", "DELETE /stuck":
		<-r.Context().Done()
	case "DELETE /broken":
		w.WriteHeader(http.StatusInternalServerError)
	default:
		fmt.Fprintf(w, `{"id": %q}`, r.URL.Path[1:])
	}
}

func (u *undoing) seen() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.calls)
}

// startShop uses the address of the instance before it, if there was one.
func (u *undoing) startShop(state string) {
	u.serve("shop", "stepmesh-messaging team.yaml", "API="+u.api, "STEPMESH_STATE="+u.path(state), "STEPMESH_LISTEN="+u.vars["shop"])
}

func (u *undoing) begin(options string) {
	u.background = u.start("stepmesh run a.feature --team <shop> --team <alpha> " + options)
}

func (u *undoing) awaitCall(call string) {
	u.await(call, func() bool { return slices.Contains(u.seen(), call) })
}

func (u *undoing) awaitHold() {
	u.await("alpha holds", func() bool { return slices.Contains(u.entries(), "alpha holds over") })
}

func (u *undoing) ends(shown string, calls ...string) {
	u.finish(u.background)
	assert.Contains(u.t, u.last.stdout.String(), shown)
	assert.Equal(u.t, calls, u.seen(), u.last)
	left, err := os.ReadDir(u.path("state/undo"))
	require.NoError(u.t, err)
	assert.Empty(u.t, left)
}

func TestUndoAfterAFailedExpect(t *testing.T) {
	u := newUndoing(t, "a is made", "b is made wrongly", "c is made")
	u.begin("")
	u.ends("1 scenario (1 failed)", "POST /a", "POST /b", "DELETE /b", "DELETE /a")
}

func TestUndoAfterALaterFailure(t *testing.T) {
	u := newUndoing(t, "a is made", "a is missing")
	u.begin("")
	u.ends("1 scenario (1 failed)", "POST /a", "GET /a", "DELETE /a")
}

func TestUndoAfterATimeout(t *testing.T) {
	u := newUndoing(t, "a is made", "b is made before a short stall")
	u.begin("")
	u.ends("longer than its timeout", "POST /a", "POST /b", "POST /stall", "DELETE /b", "DELETE /a")
}

func TestUndoAfterACancellation(t *testing.T) {
	u := newUndoing(t, "a is made", "b is made before a stall")
	u.begin("")
	u.awaitCall("POST /stall")
	require.NoError(t, u.background.command.Process.Signal(syscall.SIGINT))
	u.ends("1 scenario (1 outcome unknown)", "POST /a", "POST /b", "POST /stall", "DELETE /b", "DELETE /a")
}

func TestUndoAfterARestartWithNoFilesDuringAWait(t *testing.T) {
	u := newUndoing(t, "a is made", "alpha holds until over", "after 50ms b is made")
	u.begin("")
	u.awaitHold()
	u.teams["shop"].kill()
	require.NoError(t, os.RemoveAll(u.path("state")))
	u.startShop("state")
	u.write("over", "")
	u.ends("1 scenario (1 passed)", "POST /a", "POST /b", "DELETE /b", "DELETE /a")
}

func TestUndoAfterAKillInTheMiddleOfAStep(t *testing.T) {
	u := newUndoing(t, "a is made", "b is made before a stall")
	u.begin("")
	u.awaitCall("POST /stall")
	u.teams["shop"].kill()
	u.startShop("state")
	u.ends("outcome unknown", "POST /a", "POST /b", "POST /stall", "DELETE /b", "DELETE /a")
}

func TestAnUndoThatFailsOrHangsStopsNoOther(t *testing.T) {
	u := newUndoing(t, "a is made", "broken is made", "stuck is made")
	u.begin("--step-timeout 4s")
	u.ends("1 scenario (1 outcome unknown)", "POST /a", "POST /broken", "POST /stuck", "DELETE /stuck", "DELETE /broken", "DELETE /a")
}

func TestAnUndoIsNotSentAgainAfterAKill(t *testing.T) {
	u := newUndoing(t, "stuck is made")
	u.begin("")
	u.awaitCall("DELETE /stuck")
	u.teams["shop"].kill()
	u.startShop("state")
	u.ends("outcome unknown", "POST /stuck", "DELETE /stuck")
}

func TestAnUndoThatHasChangedIsNotRun(t *testing.T) {
	u := newUndoing(t, "a is made", "alpha holds until over")
	u.begin("")
	u.awaitHold()
	u.teams["shop"].kill()
	u.write("team.yaml", strings.Replace(undoFile, "DELETE /", "DELETE /other/", 1))
	u.startShop("state")
	u.write("over", "")
	u.ends("the file no longer has it", "POST /a")
}

func TestAFileCountsWorkingDaysAsItsScenarioDoes(t *testing.T) {
	u := newUndoing(t, "${date.working+9} is the file's working day too")
	u.write("stepmesh.yaml", "calendar: {working-days: [monday], time-zone: Pacific/Kiritimati}")
	u.begin("")
	require.Zero(t, u.finish(u.background).status(), u.last)
}

func TestAFileHasTheFreshValuesOfItsScenario(t *testing.T) {
	u := newUndoing(t, "${new.word} and ${date.today+1} are the file's too")
	u.begin("")
	require.Zero(t, u.finish(u.background).status(), u.last)
}
