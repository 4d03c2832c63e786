package publish

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func TestARunTooLargeToPublishIsRefusedBeforeItRuns(t *testing.T) {
	s := runs.Submission{Run: &recordv1.Run{}, Sources: []*recordv1.Source{{Text: strings.Repeat("a", announcementBytes)}}}
	assert.NoError(t, CheckSize(s))
	s.Run.Launch = &recordv1.Launch{Publish: "https://stepmesh.example"}
	assert.ErrorContains(t, CheckSize(s), "cannot be published")
}
