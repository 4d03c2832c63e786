package steps

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// running is a step while it runs.
type running struct {
	t         *stepsdk.T
	notes     *notebook
	sent      *stepv1.Step
	arguments map[string]any
	scope     template.Scope
	// repeatable says that the step may run twice, whatever its actions are.
	repeatable bool
	// secrets holds those that the step has kept so far.
	secrets []string
}

func (f *File) run(t *stepsdk.T, s *step, sent *stepv1.Step) error {
	f.hideVariables(t)
	(*execution.Execution)(t).SetEffect(false)
	arguments, err := s.heading.values(sent.GetArguments())
	if err != nil {
		return err
	}
	r := &running{t: t, notes: f.notes, sent: sent, arguments: arguments, scope: action.Scope(t, arguments), repeatable: s.repeatable}
	for _, each := range s.tasks {
		if err := r.do(each); err != nil {
			return each.blame(err)
		}
	}
	return nil
}

// filled is an action that is ready to be sent.
type filled struct {
	request action.Request
	expect  *match.Expectation
}

func (t *task) fill(scope template.Scope) (filled, error) {
	request, err := t.action.Fill(scope)
	if err != nil {
		return filled{}, err
	}
	expect, err := t.expect.Fill(scope)
	return filled{request, expect}, err
}

func (f filled) send(t *stepsdk.T) (*action.Reply, error) {
	if err := t.Context().Err(); err != nil {
		return nil, fmt.Errorf("it was not sent: %w", err)
	}
	return f.request(t)
}

// endAsUnknown keeps a retry or a rerun from repeating a change that got no answer.
func endAsUnknown(t *stepsdk.T) {
	(*execution.Execution)(t).Conclude(stepv1.Outcome_OUTCOME_UNKNOWN, "")
}

func (f filled) judge(reply *action.Reply) error {
	// A database's error leaves nothing to compare.
	if len(reply.Document) == 0 && reply.Failure != nil {
		return reply.Failure
	}
	var errs []error
	for _, field := range slices.Sorted(maps.Keys(reply.Unexpected)) {
		if f.expect == nil || !f.expect.Checks(field) {
			errs = append(errs, reply.Unexpected[field])
		}
	}
	if f.expect != nil {
		errs = append(errs, f.expect.Check(reply.Document))
	}
	return errors.Join(append(errs, reply.Failure)...)
}

// keeping is a keep with its values.
type keeping struct {
	key    string
	secret bool
	source *match.Source
}

// do finds each fault that it can before it sends anything, and notes the undos even if the reply fails the step.
func (r *running) do(t *task) error {
	ready, err := t.fill(r.scope)
	if err != nil {
		return err
	}
	keeps, err := r.fillKeeps(t)
	if err != nil {
		return err
	}
	if err := r.checkUndos(t, keeps); err != nil {
		return fmt.Errorf("it was not sent, as it could not be undone: %w", err)
	}
	reply, err := ready.send(r.t)
	if errors.Is(err, action.ErrNoAnswer) {
		return errors.Join(err, r.unanswered(t, keeps))
	}
	if err != nil {
		return err
	}
	missed, keepErr := r.keepAll(keeps, reply)
	failure := ready.judge(reply)
	if r.changes(t) && accepted(reply, failure) {
		(*execution.Execution)(r.t).SetEffect(true)
	}
	noteErr := r.noteUndos(t, reply, missed, failure != nil && r.mayBeRefusal(t, reply))
	if failure != nil {
		// What the reply lacks most likely follows from this.
		return errors.Join(failure, noteErr)
	}
	return errors.Join(keepErr, noteErr)
}

// changes says that an action may do harm if it is sent twice.
func (r *running) changes(t *task) bool { return !r.repeatable && (t.once || !t.action.ReadsOnly()) }

// accepted says that the other side has neither declined an action nor broken down over it, whatever was expected of the reply.
func accepted(reply *action.Reply, failure error) bool {
	brokeDown := reply.Unsure || reply.Status >= http.StatusInternalServerError
	return !reply.Refused && (failure == nil || !brokeDown)
}

func (r *running) unanswered(t *task, keeps []keeping) error {
	if r.changes(t) {
		endAsUnknown(r.t)
	}
	var errs []error
	for _, undo := range t.undos {
		errs = append(errs, undo.notNoted(r.scopeWithout(keeps), errors.New("the action got no answer")))
	}
	return errors.Join(errs...)
}

func (r *running) fillKeeps(t *task) ([]keeping, error) {
	var keeps []keeping
	for _, k := range t.keeps {
		key, err := k.name(r.arguments)
		if err != nil {
			return nil, err
		}
		source, err := k.source.Fill(r.scope)
		if err != nil {
			return nil, err
		}
		keeps = append(keeps, keeping{key, k.secret, source})
	}
	return keeps, nil
}

// keepAll keeps all that it can, and returns the others.
func (r *running) keepAll(keeps []keeping, reply *action.Reply) (missed []keeping, err error) {
	var errs []error
	for _, k := range keeps {
		if err := r.keep(k, reply); err != nil {
			missed = append(missed, k)
			errs = append(errs, fmt.Errorf("keep %s: %w", k.key, err))
		}
	}
	return missed, errors.Join(errs...)
}

func (r *running) keep(k keeping, reply *action.Reply) error {
	value, err := k.source.Extract(reply.Document)
	if err != nil {
		return err
	}
	if k.secret {
		r.secrets = append(r.secrets, template.TextOf(value))
	}
	return (*execution.Execution)(r.t).Set(k.key, template.JSON(value), k.secret)
}

// reads says whether a reference leads to one of the keys.
func reads(r template.Reference, keeps []keeping) bool {
	return r.Source == template.Session && slices.ContainsFunc(keeps, func(k keeping) bool { return strings.HasPrefix(r.Name+".", k.key+".") })
}
