package report

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func TestAReportStopsGatheringAtItsLimit(t *testing.T) {
	message := strings.Repeat("ten bytes\n", 1000)
	for _, format := range []string{"json", "junit", "pdf", "html", "pretty"} {
		read := 0
		r := Record{Run: &recordv1.Run{}, Limit: 100_000, Sources: []*recordv1.Source{{Uri: "a.feature", Text: "Feature: A\nScenario: A\nGiven a\n"}}}
		r.Scenarios = func(yield func(*recordv1.Scenario, error) bool) {
			for read = range 100 {
				s := ended(0, recordv1.Stage_STAGE_SCENARIOS, "bank", recordv1.Status_STATUS_FAILED)
				s.Attempts[0].Steps[0].Tries = []*recordv1.Try{{Result: &stepv1.Result{Message: message}}}
				if !yield(s, nil) {
					return
				}
			}
		}
		assert.ErrorIs(t, Write(io.Discard, format, r), ErrTooLarge, format)
		assert.LessOrEqual(t, read, 10, format)
	}
}
