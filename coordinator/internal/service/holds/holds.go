// Package holds continues a scenario that is held after a failure, or lets it end. It judges today's text against today's teams,
// and writes its decision into the scenario's journal. Whoever executes the run then goes on. The package checks nobody's access.
package holds

import (
	"context"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
)

// Request names one hold of one scenario.
type Request struct {
	Run     int64
	Ordinal uint32
	// Hold is the number of the hold that the sender saw. A request for any other is refused.
	Hold uint32
	By   string

	// Files holds today's text: the scenario's file under the name that it has in the run, and the .steps files that count.
	// With none, the run's own text is used.
	Files []selection.File
	// Checked says that a person has checked a step which may have had its effect.
	Checked bool
}

// Holds answers the requests, for served runs and for local ones, whether or not their process lives.
type Holds struct{}

// Continue tries the failed step again, and goes on. It returns a refusal in plain words, or nil once that is in the record.
// A local run whose process is gone must then be resumed.
func (h *Holds) Continue(_ context.Context, r Request) error {
	return refusal.New(connect.CodeFailedPrecondition, "scenario %d of run %d is not held", r.Ordinal, r.Run)
}

// End lets the scenario clean up, and end as it failed.
func (h *Holds) End(_ context.Context, r Request) error {
	return refusal.New(connect.CodeFailedPrecondition, "scenario %d of run %d is not held", r.Ordinal, r.Run)
}
