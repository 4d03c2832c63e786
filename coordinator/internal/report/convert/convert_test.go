package convert

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func unset(m proto.Message) []string {
	var names []string
	fields := m.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		if !m.ProtoReflect().Has(fields.Get(i)) {
			names = append(names, string(fields.Get(i).Name()))
		}
	}
	return names
}

func TestNoFieldOfAMessageIsLeftOut(t *testing.T) {
	now := time.Now()
	assert.Empty(t, unset(Summary(journal.Summary{
		Run: 1, Ordinal: 1, Stage: 1, Key: "k", URI: "u", Line: 1, Feature: "f", Name: "n", Teams: []string{"t"}, Steps: 1, Phase: 1, Status: 1, Quarantined: true,
		Reason: "r", Wakes: now, Deadline: now, CutShort: true, Hold: 1, Continued: true, PassingSteps: 1, Attempts: 1, Duration: 1, Ended: now, Unsettled: true, Build: 1,
	})))
	assert.Empty(t, unset(Revision(projects.Revision{Path: "p", Number: 1, Author: "a", Time: now, Hash: "h", Deleted: true, MovedFrom: "f", MovedTo: "t", Pushed: true})))
	assert.Empty(t, unset(Overrun(queue.Overrun{Run: 1, Ordinal: 1, Place: "p", Team: "t", Address: "a"})))
	assert.Empty(t, unset(Quarantine(projects.Quarantine{Reason: "r", Until: now, By: "b"}).GetQuarantine()))
}

func TestASenderCannotSetWhatTheCoordinatorSaysOfADefinition(t *testing.T) {
	stored, err := StoredDefinition(&apiv1.Definition{Name: "nightly", Revision: 3, NextTime: timestamppb.Now(), Problem: "made up"}, time.Time{})
	require.NoError(t, err)
	read, err := Definition(stored)
	require.NoError(t, err)
	assert.True(t, proto.Equal(&apiv1.Definition{Name: "nightly", Revision: 3}, read), "%v", read)
}
