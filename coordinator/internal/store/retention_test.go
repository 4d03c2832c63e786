//go:build unix

package store_test

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/retention"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

func withManifest(r rig, version string) runs.Submission {
	m, err := registry.NewManifest(&stepv1.Manifest{Team: "bank", Version: version})
	require.NoError(r, err)
	sub := submission(1, "@"+version)
	sub.Manifests = []*registry.Manifest{m}
	return sub
}

func retentionSparesRuns(r rig) {
	old := r.submit(withManifest(r, "1"))
	pinned := r.submit(withManifest(r, "2"))
	open := r.submit(withManifest(r, "3"))
	r.complete(old)
	r.complete(pinned)
	require.NoError(r, r.Runs.Pin(pinned, true, "ada"))
	require.NoError(r, r.Retention.Expire(r.Context(), noon))
	require.Equal(r, 3, r.count("runs"))

	require.NoError(r, r.Retention.Expire(r.Context(), noon.Add(time.Second)))
	kept, err := r.Runs.List(r.Context(), runs.Filter{}, 0, 10)
	require.NoError(r, err)
	assert.Equal(r, []int64{open, pinned}, kept)
	assert.Equal(r, 4, r.count("blobs"))
	for _, table := range retention.RunTables {
		assert.Zero(r, r.count(table+" WHERE run = 1"), table)
	}
}

// expiring makes runs of one scenario, each after the last, and has retention delete them.
type expiring struct {
	rig
	hour int
}

func (r *expiring) expire(sub runs.Submission, status recordv1.Status, spans ...*recordv1.ComponentSpan) {
	r.hour++
	sub.Run.Submitted = timestamppb.New(noon.Add(time.Duration(r.hour) * time.Hour))
	sub.Plans[0].Key = "k"
	run := r.submit(sub)
	require.NoError(r, r.Spans.Add(run, 0, spans))
	require.NoError(r, r.Queue.Commit(r.claim(run, 0)[0], queue.Change{Phase: done, Ended: &recordv1.Scenario{Status: status}}))
	require.True(r, r.turn(run, noon).Finished)
	require.NoError(r, r.Coordinators.Hold(run))
	require.NoError(r, r.Coordinators.CloseRun(run, nil))
	require.NoError(r, r.Retention.Expire(r.Context(), noon.Add(time.Hour)))
	require.Zero(r, r.count("runs"))
}

func (r *expiring) standing(wanted retention.Wanted) int {
	found, err := r.Retention.ExpiredFailures(r.Context(), "", wanted)
	require.NoError(r, err)
	return len(found)
}

func expiredFailuresOfVersions(r rig) {
	const failed, passed = recordv1.Status_STATUS_FAILED, recordv1.Status_STATUS_PASSED
	e := &expiring{rig: r}
	against := func(component string) (counts []int) {
		for _, version := range []string{"1", "2", "3"} {
			counts = append(counts, e.standing(retention.Wanted{Component: component, Version: version}))
		}
		return counts
	}
	spanOf := func(component, version string) *recordv1.ComponentSpan {
		return &recordv1.ComponentSpan{Service: component, Version: version, Span: &stepv1.Span{Id: []byte(version)}}
	}
	trial := func(labels retention.Labels) runs.Submission {
		sub := withManifest(r, "1")
		sub.Run.Trial = true
		sub.Run.Labels = labels
		return sub
	}
	e.expire(trial(nil), failed)
	assert.Zero(r, r.count("expired_failures"), "no gate asks for a trial with no label")
	e.expire(trial(retention.Labels{"pr": "7"}), failed)
	assert.Equal(r, []int{0, 0, 0}, against("bank"))

	e.expire(withManifest(r, "1"), failed, spanOf("stock", "2"))
	assert.Equal(r, []int{1, 0, 0}, against("bank"))
	assert.Equal(r, []int{0, 1, 0}, against("stock"))
	assert.Equal(r, []int{1, 1, 1}, against("silent"), "it may have been against any version")

	e.expire(trial(retention.Labels{"pr": "7"}), passed)
	e.expire(withManifest(r, "2"), passed)
	e.expire(withManifest(r, "1"), passed, spanOf("bank", "3"))
	assert.Equal(r, []int{1, 0, 0}, against("bank"), "no trial clears it, and no pass that may have met another version")
	assert.Equal(r, []int{0, 0, 0}, against("silent"))

	e.expire(withManifest(r, "1"), passed)
	assert.Equal(r, []int{0, 0, 0}, against("bank"))
	assert.Equal(r, []int{0, 1, 0}, against("stock"))
	e.expire(withManifest(r, "1"), passed, spanOf("stock", "2"))
	assert.Zero(r, r.count("expired_failures"))
}

func expiredFailures(r rig) {
	e := &expiring{rig: r}
	expire := func(status recordv1.Status, environment string, labels retention.Labels) {
		sub := submission(1, "")
		sub.Run.Environment = environment
		sub.Run.Labels = labels
		e.expire(sub, status)
	}
	standing := func(labels retention.Labels) int { return e.standing(retention.Wanted{Labels: labels}) }
	v7 := retention.Labels{"artifact": "v7"}
	first := retention.Labels{"artifact": "v7", "build": "1"}
	expire(recordv1.Status_STATUS_FAILED, "test", nil)
	assert.Zero(r, standing(v7))
	expire(recordv1.Status_STATUS_FAILED, "test", first)
	expire(recordv1.Status_STATUS_PASSED, "other", first)
	assert.Equal(r, 1, standing(v7))
	assert.Zero(r, standing(retention.Labels{"artifact": "v8"}))
	expire(recordv1.Status_STATUS_PASSED, "test", retention.Labels{"artifact": "v7", "build": "2"})
	assert.Zero(r, standing(v7))
	assert.Equal(r, 1, standing(first))
	expire(recordv1.Status_STATUS_PASSED, "test", first)
	assert.Zero(r, r.count("expired_failures"))
}

func deletedProject(r rig) {
	require.NoError(r, r.Projects.Create("shop", "ada"))
	require.NoError(r, r.change(save("a.feature", 0, "text")))
	sub := submission(1, "")
	sub.Run.Project = "shop"
	run := r.submit(sub)
	require.ErrorIs(r, r.Retention.DeleteProject("shop", "ada"), retention.ErrInUse)
	r.complete(run)
	require.NoError(r, r.Retention.DeleteProject("shop", "ada"))

	require.NoError(r, r.Projects.Create("shop", "eve"))
	events, err := r.Audit.Events(r.Context(), "shop", 0, 10)
	require.NoError(r, err)
	assert.Len(r, events, 1)
	assert.Zero(r, r.count("runs")+r.count("revisions")+r.count("blobs"))
}
