//go:build unix

package store_test

import (
	"crypto/rand"
	"fmt"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// traced stores a run in which the scenario with a key has passed, long ago, through some components.
func (r rig) traced(key string, components ...string) int64 {
	sub := submission(1, "")
	sub.Plans[0].Key = key
	sub.Plans[0].Name = "orders"
	run := r.submit(sub)
	r.complete(run)
	r.alter(run, "scenarios SET ended = 1")
	var spans []*recordv1.ComponentSpan
	for _, component := range components {
		spans = append(spans, &recordv1.ComponentSpan{Service: component, Span: &stepv1.Span{Id: []byte(rand.Text())}})
	}
	require.NoError(r, r.Spans.Add(run, 0, spans))
	return run
}

// alter updates the row of a run, or that of its scenario.
func (r rig) alter(run int64, change string) {
	column := "run"
	if change[:4] == "runs" {
		column = "id"
	}
	require.NoError(r, r.db.General.Write(func(tx *database.Tx) error { return tx.Do("UPDATE "+change+" WHERE "+column+" = $1", run) }))
}

func (r rig) sightings(component string, keys ...string) *recordv1.Sightings {
	found, err := r.Traces.Sightings(r.Context(), "", []string{component}, keys)
	require.NoError(r, err)
	return found[0]
}

func (r rig) sighting(key string) *recordv1.Sighting {
	return r.sightings("inventory", key).GetScenarios()[key]
}

func onlyAWholeTraceRulesOut(r rig) {
	r.traced("another", "inventory")
	for change, doubt := range map[string]string{
		fmt.Sprint("scenarios SET status = ", int(recordv1.Status_STATUS_FAILED)):  "ended early",
		fmt.Sprint("scenarios SET status = ", int(recordv1.Status_STATUS_SKIPPED)): "ended early",
		"scenarios SET cut = 1":                  "had a wait cut short",
		"scenarios SET continued = 1":            "was continued after a failure",
		"runs SET variant = '--use orders=stub'": "was made with --use orders=stub, which may be a mock",
		"runs SET finished = NULL":               "is part of a run that has not finished",
		"runs SET served = 0, closed = 0":        "may still get spans",
		"runs SET environment = 'dev'":           "was made in environment dev, where inventory has never sent a span",
	} {
		r.alter(r.traced(change, "orders"), change)
		assert.Equal(r, doubt, r.sighting(change).GetDoubt(), change)
	}
	require.NoError(r, r.Inbox.Lose([]traces.Attempt{{Place: traces.Place{Run: r.traced("lossy", "orders")}}}, "a link was forgotten"))
	assert.Equal(r, "may have lost spans", r.sighting("lossy").GetDoubt())
	r.traced("silent")
	assert.Equal(r, "has no span of any component", r.sighting("silent").GetDoubt())

	for _, change := range []string{"runs SET trial = 1", "runs SET project = 'other'"} {
		r.alter(r.traced(change, "orders"), change)
		r.alter(r.traced(change, "inventory"), change)
		assert.Nil(r, r.sighting(change), change)
	}

	whole := r.traced("whole", "orders")
	for range 6 {
		r.alter(r.traced("whole"), "scenarios SET cut = 1")
	}
	assert.NotNil(r, r.sighting("whole").GetClear())
	assert.Equal(r, whole, r.sighting("whole").GetRun())

	unheard := r.sightings("ledger", "silent")
	assert.False(r, unheard.GetHeard())
	assert.Equal(r, []string{"inventory", "orders"}, unheard.GetOthers())
	assert.NotNil(r, unheard.GetScenarios()["silent"].GetClear(), "spans can say nothing of a component that sends none")
}

func aComponentStaysUntilThreeWholeTracesLackIt(r rig) {
	r.alter(r.traced("another", "inventory"), "runs SET environment = 'dev'")
	seen := r.traced("k", "orders", "inventory")
	r.alter(seen, fmt.Sprint("scenarios SET status = ", int(recordv1.Status_STATUS_FAILED)))
	hooks := r.traced("", "inventory")
	for range 3 {
		r.alter(r.traced("k", "orders"), "runs SET environment = 'dev'")
		r.alter(r.traced("k", "orders"), "runs SET variant = '--team for orders'")
	}
	for range 3 {
		assert.True(r, r.sighting("k").GetPassedThrough())
		assert.Equal(r, seen, r.sighting("k").GetRun())
		assert.Equal(r, map[string]int64{"orders": hooks}, r.sightings("inventory").GetHooks())
		r.traced("k", "orders")
		r.traced("", "orders")
	}
	assert.NotNil(r, r.sighting("k").GetClear())
	assert.Empty(r, r.sightings("inventory").GetHooks())
}

func aSearchWaitsForLateSpans(r rig) {
	r.traced("another", "inventory")
	run := r.traced("k", "orders")
	due := r.Now().Add(300 * time.Millisecond)
	r.alter(run, fmt.Sprint("scenarios SET ended = ", due.Add(-traces.ExportDelay).UnixNano()))
	assert.NotNil(r, r.sighting("k").GetClear())
	assert.False(r, r.Now().Before(due))
}

// holed stores a trace that lacks inventory, and the parent of a span.
func (r rig) holed(key string) int64 {
	run := r.traced(key, "orders")
	orphan := &stepv1.Span{Id: []byte("child"), ParentId: []byte("lost"), Name: "GET"}
	require.NoError(r, r.Spans.Add(run, 0, []*recordv1.ComponentSpan{{Service: "ledger", Span: orphan}}))
	return run
}

func aTraceWithAHoleRulesNothingOut(r rig) {
	r.traced("seen", "inventory")
	r.traced("unseen", "orders")
	for range 3 {
		r.holed("seen")
	}
	assert.True(r, r.sighting("seen").GetPassedThrough())
	r.holed("unseen")
	for _, component := range []string{"inventory", "never heard"} {
		assert.Equal(r, `lacks the parent of the span "GET" of ledger`, r.sightings(component, "unseen").GetScenarios()["unseen"].GetDoubt())
	}
	r.traced("unseen", "orders")
	assert.NotNil(r, r.sighting("unseen").GetClear())
}

func spansThatARunCannotKeepLeaveAGap(r rig) {
	arrive := func(run int64) {
		at := traces.Attempt{Place: traces.Place{Run: run}}
		_, err := r.Inbox.Deliver("", []traces.Arrival{{Envelope: traces.Envelope{Attempt: at}, ID: traces.SpanID{Span: "late"}, Encode: func() []byte { return []byte("span") }}})
		require.NoError(r, err)
	}
	late := r.traced("late")
	r.alter(late, "runs SET served = 0, closed = 0")
	arrive(late)
	unsettled := r.submit(submission(1, ""))
	arrive(unsettled)
	require.NoError(r, r.Spans.NoteUnsettled(unsettled))
	for _, run := range []int64{late, unsettled} {
		gaps, err := r.Spans.Gaps(r.Context(), run)
		require.NoError(r, err)
		assert.Equal(r, []uint32{0}, gaps)
	}
}
