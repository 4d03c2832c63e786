package environments

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/proto"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

func TestAManifestFileKeepsCompositeStepsAndSharedPatterns(t *testing.T) {
	m := &stepv1.Manifest{
		Team:       "shop",
		Patterns:   []*stepv1.Pattern{{Id: "1", Source: "a", Shared: true}},
		StepsFiles: []*stepv1.StepsFile{{File: "b.steps", Text: "Step: b\n  Given a\n"}},
	}
	filed := forFile(&registry.Manifest{Manifest: m})
	assert.True(t, proto.Equal(m, filed), filed)
}
