package plan

import (
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Waiting returns the longest that a scenario would wait in all, if it began at start.
func Waiting(p *recordv1.Plan, start time.Time, zone string) (time.Duration, error) {
	end := start
	for _, step := range p.GetSteps() {
		for _, w := range Waits(step) {
			var err error
			end, err = wait.End(w, end, zone)
			if err != nil {
				return 0, err
			}
		}
	}
	return end.Sub(start), nil
}

// Length counts steps, without hooks.
func Length(steps []*recordv1.Step) int {
	n := 0
	for _, step := range steps {
		if !IsHook(step) {
			n++
		}
	}
	return n
}
