//go:build unix

package database_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	"github.com/stepmesh/stepmesh/internal/testbed"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func TestTheSpansOfFormat1AreIndexed(t *testing.T) {
	for _, at := range []database.Location{{Dir: t.TempDir()}, {Database: testbed.StartPostgreSQL(t).NewDatabase(t), Lease: time.Minute}} {
		older, err := database.OpenForRestore(t.Context(), at, 1)
		require.NoError(t, err)
		const insert = `INSERT INTO spans (run, ordinal, id, data) VALUES ($1, $2, $3, $4)`
		for i, span := range []*recordv1.ComponentSpan{{Service: "stock", Version: "1"}, {Service: "stock", Version: "1"}, {Service: "mail\x00er", Attempt: 1}} {
			encoded, err := proto.Marshal(span)
			require.NoError(t, err)
			for _, run := range []int{3, 7} {
				require.NoError(t, older.General.Exec(insert, run, 2, []byte{byte(i)}, encoded))
			}
		}
		require.NoError(t, older.General.Exec(insert, 3, 2, []byte("damaged"), []byte{0xff}))
		require.NoError(t, older.Close())

		db, err := database.Open(t.Context(), at)
		require.NoError(t, err)
		for _, run := range []int64{3, 7} {
			components, err := traces.NewSpans(db).Components(t.Context(), run)
			require.NoError(t, err)
			assert.Equal(t, []traces.Component{{Ordinal: 2, Name: "stock", Version: "1"}, {Ordinal: 2, Attempt: 1, Name: "mail\uFFFDer"}}, components)
		}
		require.NoError(t, db.Close())
	}
}
