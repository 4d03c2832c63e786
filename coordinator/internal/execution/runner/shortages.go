package runner

import (
	"cmp"
	"maps"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
)

// dropShort gives up the scenarios for which the test data has had no rows for the run's team-wait.
// Until then a person may give a row back, or finish saving the file.
func (j *Job) dropShort(turn queue.Turn) error {
	since := map[uint32]time.Time{}
	if turn.Partial {
		maps.Copy(since, j.shortSince)
	}
	for _, shortage := range turn.Shortages {
		began := cmp.Or(j.shortSince[shortage.Kind()], time.Now())
		if time.Since(began) < j.Run.GetTeamWait().AsDuration() {
			since[shortage.Kind()] = began
			continue
		}
		delete(since, shortage.Kind())
		if err := j.record.Queue.DropShort(j.Run.GetId(), shortage); err != nil {
			return err
		}
		j.Nudges.Send()
	}
	j.shortSince = since
	return nil
}
