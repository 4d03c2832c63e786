//go:build unix

package acceptance

import (
	"testing"

	"github.com/stretchr/testify/assert"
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
