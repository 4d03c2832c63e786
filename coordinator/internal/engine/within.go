package engine

import (
	"cmp"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/duration"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// The pause between two tries of "within" is a quarter of the time spent so far, inside these bounds.
const (
	minPoll = 100 * time.Millisecond
	maxPoll = 5 * time.Minute
)

// repeats says whether the current step is under a "within".
func (s *State) repeats() bool { return plan.Within(s.steps[s.cursor]) != nil }

// within returns the time limit of the current step.
func (s *State) within() time.Duration { return s.deadline().Sub(s.began()) }

// withinInWords returns that limit as its author gave it.
func (s *State) withinInWords() string {
	if w := plan.Within(s.steps[s.cursor]); wait.OnCalendar(w) {
		return wait.InWorkingDays(w.GetWithinWorkingDays())
	}
	return duration.Format(s.within())
}

// began returns when the present "within" did.
func (s *State) began() time.Time {
	first := s.repeated()[0]
	return cmp.Or(first.GetWithinBegan(), first.GetReached()).AsTime()
}

func (s *State) endOfWithin() (time.Time, error) {
	return wait.ClockOf(s.run).End(plan.Within(s.steps[s.cursor]), s.began())
}

// deadline needs no error, as a step whose "within" has no end fails before it is tried.
func (s *State) deadline() time.Time {
	end, _ := s.endOfWithin()
	return end
}

// lastTry returns when the last try is due. That is before the deadline if the run cuts its waits short.
func (s *State) lastTry() time.Time {
	return s.began().Add(plan.Allowed(s.within(), s.run))
}

// passBy returns when the handler of the latest try must have ended for a pass to count.
// The last try begins at the deadline, so it gets as long as the step has been seen to take, and the steps of its round before it.
func (s *State) passBy() time.Time {
	deadline := s.deadline()
	allowance := max(time.Second, s.within()/100)
	for _, step := range s.repeated() {
		allowance += longestEarlierTry(step, deadline)
		if step == s.current() {
			break
		}
	}
	return deadline.Add(allowance)
}

func longestEarlierTry(step *recordv1.StepRecord, deadline time.Time) time.Duration {
	tries := step.GetTries()
	var longest time.Duration
	for _, try := range tries[:len(tries)-1] {
		timing := try.GetTiming()
		if timing != nil && !timing.GetEnded().AsTime().After(deadline) {
			longest = max(longest, timing.GetTook().AsDuration())
		}
	}
	return longest
}

// timing says when the outstanding handler ran. What its instance does not say is taken from what the coordinator saw.
func (s *State) timing(e Answered) *recordv1.Timing {
	ended := e.Ended
	if ended.IsZero() {
		ended = s.now
	}
	took := max(0, ended.Sub(s.outstanding.GetStarted().AsTime()))
	if e.Took != nil {
		took = min(took, e.Took.AsDuration())
	}
	return &recordv1.Timing{Ended: timestamppb.New(ended), Took: durationpb.New(took)}
}

// poll ends a step that has "within", or sets its next try.
func (s *State) poll(status recordv1.Status) {
	first := s.repeated()[0]
	last := view.Last(s.current().GetTries())
	limit := s.withinInWords()
	deadline := s.deadline()
	// A try that ended in time was not the last, however late it is recorded.
	timeIsUp := !last.GetTiming().GetEnded().AsTime().Before(deadline)
	switch {
	case status != failed && status != timedOut, last.GetResult().GetAbandoned():
		s.endStep(status, "")
	case s.cutShort == first:
		s.endStep(status, fmt.Sprintf("the step had not passed when %s cut its wait short", first.GetCutBy()))
	case timeIsUp:
		s.endStep(status, fmt.Sprintf("the step did not pass within %s, by try %d", limit, len(first.GetTries())))
	case !last.GetTiming().GetEnded().AsTime().Before(s.lastTry()):
		s.endCutShort(status)
	default:
		spent := s.now.Sub(s.began())
		pause := min(max(spent/4, minPoll), maxPoll, s.lastTry().Sub(s.now))
		s.tryAgain(timestamppb.New(s.now.Add(pause)))
	}
}

// endCutShort gives up on a step that still had time. One that passes before that has lost nothing, and gets no mark.
func (s *State) endCutShort(status recordv1.Status) {
	s.recordPause(&recordv1.Paused{Until: timestamppb.New(s.now), CutBy: cutByRun})
	s.endStep(status, fmt.Sprintf("the step did not pass within %s, to which %s has shortened its %s",
		duration.Format(s.run.GetCutWaits().AsDuration()), cutByRun, s.withinInWords()))
}

func (s *State) tryAgain(at *timestamppb.Timestamp) {
	if s.round == nil {
		s.recordPause(&recordv1.Paused{Until: at})
		return
	}
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_Repeated{Repeated: &recordv1.Repeated{At: at}}})
}

// endLate fails a step whose try has passed too late. It may have been true in time, and nobody can tell.
func (s *State) endLate(timing *recordv1.Timing) {
	late := timing.GetEnded().AsTime().Sub(s.deadline())
	s.endStep(failed, fmt.Sprintf("nobody saw the step pass within %s: the try that passed ended %s after the time was up",
		s.withinInWords(), duration.Format(late)))
}
