//go:build unix

package acceptance

import (
	"database/sql"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
)

func TestLoginTakesALinkWhateverTokenItHasKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	w.addUser("bo")
	w.env = append(w.env, "STEPMESH_TOKEN=")
	login := func(status int, arguments string) string {
		return w.mustRun(status, `sh -c "echo `+password+` | stepmesh login `+arguments+`"`).stderr.String()
	}
	login(0, "--user bo")
	// With no terminal, this stands for the prompts.
	const asks = "give your name with --user"
	reset := w.must("ada", "AccountService/InviteUser", object{"name": "bo"})
	assert.Contains(t, login(2, reset.text("invitation.url")), asks)

	w.join("bo", reset.text("invitation.code"))
	invitation := w.must("ada", "ProjectService/InviteMember", object{"project": "shop", "role": "ROLE_VIEWER"}).text("invitation.url")
	assert.Contains(t, login(2, invitation), asks, "the kept token is revoked")
	login(0, invitation+" --user bo")
	w.mustRun(0, "stepmesh runs")
}

func TestTokensSessionsAndLinksLastAsLongAsTheManualSays(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	w := newWorld(t)
	w.shared("", "alpha")
	w.addUser("bo")
	db, err := sql.Open("sqlite", "file:"+w.path("server/stepmesh.db")+"?_pragma=busy_timeout(60000)")
	require.NoError(t, err)
	defer db.Close()
	lasts := func(what string, life time.Duration, secret string, works func(secret string) bool) {
		for i, passes := range []time.Duration{life - time.Minute, time.Minute} {
			_, err := db.Exec(`UPDATE tokens SET expires = expires - $1 WHERE hash = $2`, int64(passes), access.Hash(secret))
			require.NoError(t, err)
			assert.Equal(t, i == 0, works(secret), "%s, %s", what, []string{"a minute before its end", "at its end"}[i])
		}
	}
	signsIn := func(secret string) bool {
		w.vars["holder"] = secret
		code, _ := w.call("holder", "AccountService/GetSelf", nil)
		return code == "ok"
	}
	opens := func(code string) bool {
		response, _ := w.send("", http.MethodPost, "/invitation", strings.NewReader(object{"code": code}.String())) //nolint:bodyclose // send does.
		return response.StatusCode == http.StatusOK
	}
	signedIn, _ := w.send("", http.MethodPost, "/sign-in", strings.NewReader(object{"name": "bo", "password": password}.String())) //nolint:bodyclose // send does.
	lasts("a session", 14*day, signedIn.Cookies()[0].Value, signsIn)
	lasts("a token", 365*day, w.must("bo", "AccountService/CreateToken", object{"name": "usual"}).text("secret"), signsIn)
	lasts("the longest token", 5*365*day, w.must("bo", "AccountService/CreateToken", object{"name": "long", "lifetime": "157680000s"}).text("secret"), signsIn)
	code, _ := w.call("bo", "AccountService/CreateToken", object{"name": "too long", "lifetime": "157680001s"})
	assert.Equal(t, "invalid_argument", code)
	lasts("the token of a login", 365*day, w.vars["bo"], signsIn)
	lasts("an invitation", 7*day, w.must("ada", "AccountService/InviteUser", nil).text("invitation.code"), opens)
	lasts("a link for a new password", day, w.must("ada", "AccountService/InviteUser", object{"name": "bo"}).text("invitation.code"), opens)
}
