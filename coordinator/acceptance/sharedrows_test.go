//go:build unix

package acceptance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func TestARowIsLentAndGivenBackAcrossRecords(t *testing.T) {
	t.Parallel()
	const lend = "Stepmesh lends gift from vouchers"
	w := newWorld(t)
	w.consul = testbed.StartConsul(t)
	server := "STEPMESH_DATABASE=" + testbed.StartPostgreSQL(t).NewDatabase(t)
	w.env = append(w.env, "CONSUL_HTTP_ADDR="+w.consul.Address)
	w.probe("alpha", "STEPMESH_REGISTER=default")
	w.write("stepmesh.yaml", "test-data:\n  vouchers: {file: vouchers.csv, single-use: true}\n")
	w.write("vouchers.csv", "name,worth\nV1,one-hundred\n")
	w.write("a.feature", outline(1, lend, "alpha holds until open"))
	w.write("b.feature", outline(1, lend, "alpha books ${session.gift.name}"))
	onServer := func(status int, command string) string {
		p := w.finish(w.start(command, server))
		require.Equal(t, status, p.status(), p)
		return p.stdout.String() + p.stderr.String()
	}

	laptop := w.start("stepmesh run a.feature")
	w.await("the laptop has the row", func() bool { return w.count("holds") == 1 })
	assert.Contains(t, onServer(0, "stepmesh data vouchers"), "lent to run 1 of ")
	assert.Contains(t, onServer(2, "stepmesh data give-back vouchers V1"), "is lent to run 1 of ")
	waiter := w.start("stepmesh run b.feature --team-wait 1s", server)
	w.await("the server says who has it", func() bool {
		return strings.Contains(waiter.stdout.String()+waiter.stderr.String(), "which is lent to run 1 of ")
	})
	w.write("open", "")
	assert.Equal(t, 0, w.finish(laptop).status(), laptop)
	assert.Equal(t, 1, w.finish(waiter).status(), waiter)
	assert.Contains(t, waiter.stdout.String(), "V1 is used up")
	assert.Zero(t, w.count("books"))

	pair, _, err := w.consul.Client().KV().Get("stepmesh/default/locks", nil)
	require.NoError(t, err)
	assert.NotContains(t, string(pair.Value), "one-hundred")
	_, err = w.consul.Client().KV().Delete(pair.Key, nil)
	require.NoError(t, err)
	assert.Contains(t, onServer(0, "stepmesh data vouchers"), "used up")

	onServer(0, "stepmesh data give-back vouchers V1")
	onServer(0, "stepmesh run b.feature")
	assert.Contains(t, w.entries(), "alpha books V1")
}
