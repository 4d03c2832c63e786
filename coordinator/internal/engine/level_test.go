package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func TestWhatANewerEngineWroteIsRefused(t *testing.T) {
	unknownKind := protowire.AppendBytes(protowire.AppendTag(nil, 99, protowire.BytesType), nil)
	fact := &recordv1.Fact{}
	wait := &recordv1.Wait{}
	require.NoError(t, proto.Unmarshal(unknownKind, fact))
	require.NoError(t, proto.Unmarshal(unknownKind, wait))
	steps := []*recordv1.Step{{Wait: wait}}

	d := newDriver(t, []string{"it pays"})
	d.handle(engine.Proceed{})
	d.handle(engine.Routed{})
	for name, newer := range map[string]*recordv1.Fact{
		"a fact":   fact,
		"a wait":   {Kind: &recordv1.Fact_Replanned{Replanned: &recordv1.Replanned{Steps: steps}}},
		"a status": {Kind: &recordv1.Fact_StepEnded{StepEnded: &recordv1.StepEnded{Status: 99}}},
	} {
		_, err := engine.Restore(d.run, d.plan, append(d.journal, newer), engine.Secrets{})
		assert.ErrorIs(t, err, engine.ErrNewer, name)
	}
	_, err := engine.Fold(&recordv1.Plan{Steps: steps}, nil)
	assert.ErrorIs(t, err, engine.ErrNewer)
}

func TestTheLevelGoesUpWithWhatTheEngineKnows(t *testing.T) {
	kinds := func(m proto.Message) int { return m.ProtoReflect().Descriptor().Oneofs().ByName("kind").Fields().Len() }
	known := kinds(&recordv1.Fact{}) + kinds(&recordv1.Wait{}) + len(recordv1.Status_name)
	assert.Equal(t, map[int]int{1: 25, 2: 34}[engine.Level], known, "a release that adds a kind of fact, a kind of wait or a status needs a higher level")
}
