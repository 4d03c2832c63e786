package app

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func TestARunTooLargeToPublishIsRefusedBeforeItRuns(t *testing.T) {
	s := record.Submission{Run: &recordv1.Run{}, Sources: []*recordv1.Source{{Text: strings.Repeat("a", announcementBytes)}}}
	assert.NoError(t, checkPublishable(s))
	s.Run.Launch = &recordv1.Launch{Publish: "https://stepmesh.example"}
	assert.ErrorContains(t, checkPublishable(s), "cannot be published")
}
