package events

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

const pollInterval = 50 * time.Millisecond

type receive struct {
	*connection
	topic *template.Template
	where *action.Matcher[filter]
	// wait is the timeout, or with count the time to watch for.
	wait  *template.Template
	count string
}

func (c *connection) compileReceive(spec action.Spec) (action.Action, error) {
	r := &receive{connection: c}
	var topicErr, whereErr error
	r.topic, topicErr = spec.Compiler.CompileText(spec.Head)
	earlier := len(spec.Compiler.Uses)
	r.where, whereErr = action.CompileMatcher(spec.Compiler, spec.Options.Get("where"), c.compileFilter)
	own := slices.ContainsFunc(spec.Compiler.Uses[earlier:], isOfScenario)
	shared, sharedErr := spec.Options.Get("shared").Bool(false)
	err := errors.Join(spec.CheckKeys("where", "shared", "timeout", "count", "during"), topicErr, whereErr, sharedErr, r.compileWait(spec))
	if err != nil {
		return nil, err
	}
	for _, part := range r.topic.Shape() {
		if !part.IsFixed() && part.Source != template.Environment {
			return nil, spec.Head.Errorf("the topic is watched from the scenario's start, when %v is not known; use a wildcard, and name the topic in where", part.Reference)
		}
	}
	if err := c.checkTopic(template.Join(r.topic.Shape(), func(string) string { return "x" }), natsFilter); err != nil {
		return nil, spec.Head.Errorf("%w", err)
	}
	if r.where == nil {
		return nil, spec.Head.Errorf(`say under where what makes an event this scenario's, as in where: {json: {id: "${session.id}"}}`)
	}
	if !own && !shared {
		return nil, spec.Options.Get("where").Errorf("where has no value of the scenario, so it fits other scenarios' events too; " +
			"add a parameter, a session value or a fresh one, or say shared: true if the event is for them all")
	}
	c.receives = append(c.receives, r)
	return r, nil
}

// isOfScenario is false for what all scenarios of a run have alike, such as the environment and the date.
func isOfScenario(use template.Use) bool {
	return slices.Contains([]template.Source{template.Argument, template.Data, template.Session, template.New}, use.Source)
}

func (r *receive) compileWait(spec action.Spec) error {
	count := spec.Options.Get("count")
	during := spec.Options.Get("during")
	wait := spec.Options.Get("timeout")
	if (count == nil) != (during == nil) {
		return spec.Head.Errorf("count and during go together, as in count: 0 with during: 5 seconds")
	}
	if count != nil {
		switch {
		case count.Text != "0" && count.Text != "1":
			return count.Errorf("count is 0 or 1")
		case wait != nil:
			return wait.Errorf("with count, the action watches for all of during, and has no timeout")
		case count.Text == "0" && spec.Expect != nil:
			return spec.Expect.Errorf("with count: 0 there is no event to check; write this under where")
		}
		r.count = count.Text
		wait = during
	}
	var err error
	r.wait, err = spec.Compiler.CompileText(wait)
	if err != nil || wait == nil || slices.ContainsFunc(r.wait.Shape(), func(p template.Part) bool { return !p.IsFixed() }) {
		return err
	}
	if _, err := r.fillWait(nil); err != nil {
		return wait.Errorf("%w", err)
	}
	return nil
}

func (r *receive) topicName() (string, error) {
	topic, err := r.topic.Text(nil)
	if err == nil {
		err = r.checkTopic(topic, natsFilter)
	}
	if err != nil {
		return "", r.topic.Node.Errorf("%w", err)
	}
	return topic, nil
}

// fillWait gives 0 if the action has no time of its own.
func (r *receive) fillWait(scope template.Scope) (time.Duration, error) {
	text, err := r.wait.Text(scope)
	if err != nil || r.wait == nil {
		return 0, err
	}
	wait, err := duration.Parse(text)
	if err == nil && wait == 0 {
		err = errors.New("the time must be longer than 0")
	}
	return wait, err
}

func (r *receive) ReadsOnly() bool { return true }

func (r *receive) Fields() []string {
	if r.count == "0" {
		return nil
	}
	return eventFields
}

func (r *receive) Fill(scope template.Scope) (action.Request, error) {
	topic, err := r.topicName()
	if err != nil {
		return nil, err
	}
	wait, err := r.fillWait(scope)
	if err != nil {
		return nil, err
	}
	where, err := r.where.Fill(scope)
	if err != nil {
		return nil, err
	}
	return func(t *stepsdk.T) (*action.Reply, error) {
		r.settings.Mask(t)
		return r.do(t, topic, &search{filter: where}, wait)
	}, nil
}

func (r *receive) do(t *stepsdk.T, topic string, s *search, wait time.Duration) (*action.Reply, error) {
	left := timeLeft(t.Context())
	if r.count != "" && wait > nearlyAll(left) {
		return nil, fmt.Errorf("the step has only %s left, so it cannot watch for %s; give it a longer timeout", duration.Format(left), duration.Format(wait))
	}
	if wait == 0 || wait > nearlyAll(left) {
		wait = nearlyAll(left)
	}
	from, err := r.start(t, topic)
	if err != nil {
		return nil, err
	}
	s.taken, err = r.taken.Get(t)
	if err != nil && !errors.Is(err, stepsdk.ErrMissing) {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(t.Context(), left)
	defer cancel()
	err = r.watch(ctx, r.broker.open(topic, from), s, wait)
	if err == nil {
		err = r.judge(s, wait)
	}
	if err != nil {
		for _, e := range s.found {
			e.record(t, "received")
		}
		return nil, fmt.Errorf("%s: %w", topic, err)
	}
	if r.count == "0" {
		t.Logf("%s had no such event in %s, and %d others", topic, duration.Format(wait), s.others)
		return &action.Reply{Document: map[string]any{}}, nil
	}
	first := s.found[0]
	first.record(t, "received")
	r.taken.Set(t, append(s.taken, first.id))
	return &action.Reply{Document: first.document()}, nil
}

func (r *receive) start(t *stepsdk.T, topic string) (position, error) {
	positions, err := r.positions.Get(t)
	if err != nil && !errors.Is(err, stepsdk.ErrMissing) {
		return position{}, err
	}
	i := slices.IndexFunc(positions, func(p position) bool { return p.Topic == topic })
	if i < 0 {
		return position{}, lost("%s was not watched when the scenario began", topic)
	}
	if positions[i].Error != "" {
		return position{}, fmt.Errorf("%s could not be watched when the scenario began: %s", topic, positions[i].Error)
	}
	return positions[i], nil
}

// watch reads until the search is decided. A fault of the broker counts only if it lasts until the time is over.
func (r *receive) watch(ctx context.Context, events reader, s *search, wait time.Duration) error {
	end := time.Now().Add(wait)
	for {
		over := !time.Now().Before(end)
		err := events.read(ctx, over && r.count != "", s.visit)
		if errors.Is(err, errLost) || over {
			return err
		}
		if err == nil && r.decided(s) {
			return nil
		}
		select {
		case <-ctx.Done():
			return cmp.Or(err, ctx.Err())
		case <-time.After(min(pollInterval, time.Until(end))):
		}
	}
}

func (r *receive) decided(s *search) bool {
	if r.count == "1" {
		return s.fitting > 1
	}
	return s.fitting > 0
}

func (r *receive) judge(s *search, wait time.Duration) error {
	switch {
	case r.count == "0" && s.fitting > 0:
		return fmt.Errorf("expected no event that fits where, and %d came", s.fitting)
	case r.count == "1" && s.fitting > 1:
		return fmt.Errorf("expected exactly one event that fits where, and %d came", s.fitting)
	case r.count != "0" && s.fitting == 0:
		return fmt.Errorf("no event that fits where came in %s%s", duration.Format(wait), s.explain())
	case r.count != "" && s.doubt != nil:
		return fmt.Errorf("cannot count the events, as one may or may not fit where: %w", s.doubt)
	case r.count == "0" && s.takenAway == 0:
		return misnamed(slices.Concat(s.fields, s.headers))
	}
	return nil
}
