//go:build unix

package events_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
	"github.com/stepmesh/stepmesh/stepsdk/messaging"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

const vouchers = `team: vouchers
connections:
  db: {sql: "${DATABASE}"}
  bus: {nats: "${BUS}"}
steps:
  "a table of vouchers":
    - execute: db CREATE TABLE vouchers (id bigint DEFAULT 9007199254740993, code text)
  "the voucher {code:string} is announced":
    - execute: db INSERT INTO vouchers (code) VALUES (<code>) RETURNING id
      expect: {affected: 1}
      keep: {voucher: "column:id"}
      undo: {execute: "db DELETE FROM vouchers WHERE id = ${session.voucher}"}
    - publish: bus vouchers.made
      json: {id: "${session.voucher}", code: <code>}
  "the event has the code {code:string}":
    - receive: bus vouchers.*
      where: {json: {id: "${session.voucher}"}}
      expect: {topic: vouchers.made, json: {code: <code>}}
  "no further event comes":
    - receive: bus vouchers.*
      where: {json: {id: "${session.voucher}"}}
      count: 0
      during: 100ms
  "there are {n:int} vouchers":
    - query: db SELECT count(*) FROM vouchers
      expect: {rows: [{count: <n>}]}
`

func TestARowAndItsEventFromAFile(t *testing.T) {
	t.Setenv("DATABASE", testbed.StartPostgreSQL(t).NewDatabase(t))
	t.Setenv("BUS", startNATS(t, server.Options{}).ClientURL())
	t.Setenv("STEPMESH_STATE", t.TempDir())
	path := filepath.Join(t.TempDir(), "team.yaml")
	require.NoError(t, os.WriteFile(path, []byte(vouchers), 0o600))
	service, err := messaging.Load(path)
	require.NoError(t, err)
	connections, err := service.Listen(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { _ = connections.Close() })

	t.Run("scenario", func(t *testing.T) {
		s := steptest.New(t, service.Team)
		s.Step("a table of vouchers")
		s.Step(`the voucher "007" is announced`)
		s.Step("there are 1 vouchers")
		assert.Contains(t, s.Try("no further event comes").Message, "expected no event")
		s.Step(`the event has the code "007"`)
		s.Step("no further event comes")
	})
	steptest.New(t, service.Team).Step("there are 0 vouchers")
}
