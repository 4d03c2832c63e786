//go:build linux

package acceptance

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/stepmesh/stepmesh/internal/link"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const bareSteps = 10000

// bare is the least that a step needs: an empty gRPC call to one of four processes, and a durable commit of one row.
type bare struct {
	t       testing.TB
	clients []stepv1.StepServiceClient
	insert  *sql.Stmt
}

func (w *workload) bare() *bare {
	b := &bare{t: w.t}
	for i := range 4 {
		name := fmt.Sprint("bare-", i)
		w.serve(name, "idle bare")
		connection, err := link.Dial(w.vars[name])
		require.NoError(w.t, err)
		w.t.Cleanup(func() { _ = connection.Close() })
		b.clients = append(b.clients, stepv1.NewStepServiceClient(connection))
	}
	db, err := sql.Open("sqlite", w.path("bare.db")+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
	require.NoError(w.t, err)
	w.t.Cleanup(func() { _ = db.Close() })
	_, err = db.Exec(`CREATE TABLE rows (id INTEGER PRIMARY KEY, data BLOB)`)
	require.NoError(w.t, err)
	b.insert, err = db.Prepare(`INSERT INTO rows (data) VALUES (zeroblob(100))`)
	require.NoError(w.t, err)
	return b
}

func (b *bare) call(i int) {
	_, err := b.clients[i%len(b.clients)].Execute(context.Background(), &stepv1.ExecuteRequest{})
	assert.NoError(b.t, err)
}

func (b *bare) commit(int) {
	_, err := b.insert.Exec()
	require.NoError(b.t, err)
}

func (b *bare) callsAtOnce() cost {
	began := time.Now()
	var callers sync.WaitGroup
	for caller := range 64 {
		callers.Go(func() {
			for i := caller; i < bareSteps; i += 64 {
				b.call(i + i/64)
			}
		})
	}
	callers.Wait()
	return cost{Duration: time.Since(began)}
}

func repeat(step func(int)) func() cost {
	return func() cost {
		began := time.Now()
		for i := range bareSteps {
			step(i)
		}
		return cost{Duration: time.Since(began)}
	}
}
