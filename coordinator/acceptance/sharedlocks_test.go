//go:build unix

package acceptance

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	consulapi "github.com/hashicorp/consul/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// holdExclusively starts a run on SQLite that is held in its first step, and then one on PostgreSQL that waits for it.
func holdExclusively(t *testing.T) (w *world, laptop, other *process) {
	w = newWorld(t)
	w.consul = testbed.StartConsul(t)
	database := testbed.StartPostgreSQL(t).NewDatabase(t)
	w.env = append(w.env, "CONSUL_HTTP_ADDR="+w.consul.Address)
	w.probe("alpha", "STEPMESH_REGISTER=default")
	w.write("a.feature", "@exclusive\n"+outline(1, "alpha holds until open", "alpha books laptop"))
	w.write("b.feature", outline(1, "alpha books other"))
	laptop = w.start("stepmesh run a.feature")
	w.await("the laptop has the lock", func() bool { return w.count("holds") == 1 })
	other = w.start("stepmesh run b.feature", "STEPMESH_DATABASE="+database)
	w.await("the other says who has it", func() bool {
		return strings.Contains(other.stdout.String()+other.stderr.String(), "which has the whole environment")
	})
	return w, laptop, other
}

func TestExclusiveHoldsAcrossRecords(t *testing.T) {
	t.Parallel()
	w, laptop, other := holdExclusively(t)
	w.write("open", "")
	assert.Equal(t, 0, w.finish(laptop).status(), laptop)
	assert.Equal(t, 0, w.finish(other).status(), other)
	assert.Equal(t, []string{
		"alpha sets up", "alpha holds open", "alpha books laptop", "alpha cleans up",
		"alpha sets up", "alpha books other", "alpha cleans up",
	}, w.entries())
}

func TestFullALaptopThatIsClosedLosesItsLocks(t *testing.T) {
	if os.Getenv("STEPMESH_FULL") != "1" {
		t.Skip("set STEPMESH_FULL=1 to run this test")
	}
	t.Parallel()
	w, laptop, other := holdExclusively(t)
	require.NoError(t, laptop.command.Process.Signal(syscall.SIGSTOP))
	w.write("open", "")
	require.Eventually(t, func() bool { return !other.running() }, 3*time.Minute, 100*time.Millisecond)
	assert.Equal(t, 0, other.status(), other)
	require.NoError(t, laptop.command.Process.Signal(syscall.SIGCONT))
	assert.Equal(t, 1, w.finish(laptop).status(), laptop)
	assert.Contains(t, laptop.stdout.String(), "the scenario lost @exclusive")
	assert.Equal(t, []string{"alpha sets up", "alpha holds open", "alpha sets up", "alpha books other", "alpha cleans up"}, w.entries())
}

func TestACallerWhoseTokenCannotTakeLocksIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.consul = testbed.StartGuardedConsul(t)
	token := func(name, rules string) string {
		rules = strings.NewReplacer("ENVIRONMENT", "default", "TEAM", "alpha").Replace(rules)
		policy, _, err := w.consul.Client().ACL().PolicyCreate(&consulapi.ACLPolicy{Name: name, Rules: rules}, nil)
		require.NoError(t, err)
		made, _, err := w.consul.Client().ACL().TokenCreate(&consulapi.ACLToken{Policies: []*consulapi.ACLTokenPolicyLink{{ID: policy.ID}}}, nil)
		require.NoError(t, err)
		return "CONSUL_HTTP_TOKEN=" + made.SecretID
	}
	w.env = append(w.env, "CONSUL_HTTP_ADDR="+w.consul.Address)
	w.probe("alpha", "STEPMESH_REGISTER=default", token("team", fromCheckout(t, "deploy/consul/team.hcl")))
	w.write("features/a.feature", "@lock:a\n"+outline(1, "alpha books one"))
	readOnly := strings.ReplaceAll(fromCheckout(t, "deploy/consul/coordinator.hcl"), `"write"`, `"read"`)

	refused := w.finish(w.start("stepmesh run", token("reader", readOnly)))
	const line = `key "stepmesh/default/locks" { policy = "write" }`
	assert.Equal(t, 2, refused.status())
	assert.Contains(t, refused.stderr.String(), line)
	assert.Empty(t, w.entries())
	assert.Equal(t, 0, w.finish(w.start("stepmesh run", token("upgraded", readOnly+line))).status())
}

func TestAnOverrunKeepsItsLockFromOtherRecordsUntilItIsReleased(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.consul = testbed.StartConsul(t)
	w.env = append(w.env, "CONSUL_HTTP_ADDR="+w.consul.Address)
	w.probe("alpha", "STEPMESH_REGISTER=default")
	w.write("a.feature", "@lock:a\n"+outline(1, "alpha stubbornly holds until never"))
	w.write("b.feature", "@lock:a\n"+outline(1, "alpha books other"))
	w.mustRun(1, "stepmesh run a.feature --step-timeout 2s")
	assert.Contains(t, w.mustRun(1, "stepmesh run b.feature --data other --team-wait 1s").stdout.String(), "which has overrun")
	assert.Zero(t, w.count("books"))
	w.mustRun(0, "stepmesh release 1")
	w.mustRun(0, "stepmesh run b.feature --data other")
}
