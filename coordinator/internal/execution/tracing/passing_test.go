//go:build unix

package tracing

import (
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func relayHidesLinkedSecrets(r rig) {
	to := newRelayed()
	here := r.receiver(to.backend)
	a, b := r.begin()
	consume := root("consume s3cr3t-of-a", a.step)
	r.relay(here, child(consume, "early s3cr3t-of-a"))
	b.waits()
	assert.Empty(r, r.passedOn(here, to), "a step is in flight, and may yet make the secret known")

	r.begin()
	a.knows("s3cr3t-of-a")
	a.waits()
	assert.Equal(r, []string{"early [hidden]"}, r.passedOn(here, to), "it waits neither for its link, nor for scenarios that began later")

	r.relay(here, consume)
	here.Close()
	assert.Equal(r, []string{"consume [hidden]", "early [hidden]"}, r.passedOn(here, to))
}

func relayHidesSecretsOfALaterLink(r rig) {
	to := newRelayed()
	here := r.receiver(to.backend)
	a, b := r.begin()
	prints := engine.Secrets{Credentials: []string{"s3cr3t-of-b"}}.Fingerprints(nil)
	ended := &recordv1.Scenario{Status: recordv1.Status_STATUS_PASSED}
	require.NoError(r, r.store.Queue.Commit(b.claim, queue.Change{Phase: recordv1.Phase_PHASE_DONE, Ended: ended, Fingerprints: prints}))
	a.waits()
	r.relay(here, child(child(a.step, "a batch that is still open", b.step), "mail s3cr3t-of-b"))
	assert.Equal(r, []string{"mail [hidden]"}, r.passedOn(here, to))
}

func relayWaitIsBounded(r rig) {
	to := newRelayed()
	here := r.receiver(to.backend)
	a, _ := r.begin()
	a.knows("s3cr3t-of-a")
	r.relay(here, root("old s3cr3t-of-a"))
	assert.Empty(r, r.passedOn(here, to))
	r.relay(here, root("crowded s3cr3t-of-a"))
	oldest := here.passing.groups[0]
	oldest.since = oldest.since.Add(-maxPassingTime)
	assert.Equal(r, []string{"old [hidden]"}, r.passedOn(here, to))

	r.relay(here, root(strings.Repeat("long ", 100)))
	here.passing.bytes += maxPassing/2 - here.passing.newBytes
	assert.Equal(r, []string{"crowded [hidden]", "old [hidden]"}, r.passedOn(here, to), "only as many leave as make room")
}
