package verify

import (
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// timingRules are those by which a coordinator knows whether a step passed in time. They
// compare only with what must have come before or after, so a slow host or network breaks none.
var timingRules = []rule{
	{"a result says how long its handler took", saysHowLong},
	{"a result says how long ago its handler ended, each time it is sent", saysHowLongAgo},
}

const (
	// pause is the time that a host must be seen to count.
	pause = 200 * time.Millisecond
	// tolerance allows for a coarse clock, and for one that runs at a slightly different rate.
	tolerance = 50 * time.Millisecond
)

func between(field string, got *durationpb.Duration, least, most time.Duration) error {
	if got == nil {
		return fmt.Errorf("the reply does not have the field %s; add it as under \"Timing\" in docs/protocol.md", field)
	}
	if d := got.AsDuration(); d < max(0, least-tolerance) || d > most+tolerance {
		return fmt.Errorf("%s is %s, and must be between %s and %s", field, d, least.Round(time.Millisecond), most.Round(time.Millisecond))
	}
	return nil
}

// timed is a step that has waited for a pause, and passed.
type timed struct {
	request *stepv1.ExecuteRequest
	reply   *stepv1.ExecuteResponse
	// Its handler began after sent, and ended between opened and answered.
	sent, opened, answered time.Time
}

func (s *scenario) takeAPause() (timed, error) {
	step := timed{sent: time.Now()}
	h, err := s.hold(s.ctx)
	if err != nil {
		return step, err
	}
	time.Sleep(pause)
	step.request = h.request
	step.opened = time.Now()
	if err := s.open(h.counter); err != nil {
		return step, err
	}
	step.reply, err = h.reply()
	step.answered = time.Now()
	_, err = passed(step.reply, err)
	return step, err
}

func saysHowLong(s *scenario) error {
	step, err := s.takeAPause()
	if err != nil {
		return err
	}
	if err := between("took", step.reply.GetTook(), pause, step.answered.Sub(step.sent)); err != nil {
		return err
	}
	again, err := s.send(step.request)
	if err != nil {
		return err
	}
	if again.GetTook().AsDuration() != step.reply.GetTook().AsDuration() {
		return errors.New("took has changed when the kept result is sent again")
	}
	return nil
}

func saysHowLongAgo(s *scenario) error {
	step, err := s.takeAPause()
	if err != nil {
		return err
	}
	if err := between("age", step.reply.GetAge(), 0, step.answered.Sub(step.opened)); err != nil {
		return err
	}
	time.Sleep(pause)
	again, err := s.send(step.request)
	if err := same(step.reply.GetResult())(again, err); err != nil {
		return err
	}
	if err := between("age", again.GetAge(), step.reply.GetAge().AsDuration()+pause, time.Since(step.opened)); err != nil {
		return fmt.Errorf("when the kept result is sent again, %w", err)
	}
	return nil
}
