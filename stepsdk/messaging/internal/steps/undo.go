package steps

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// note is an undo that is due. Any team can write to the session, so a note only names an undo of the file, and holds no request.
type note struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
	Title  string `json:"title"`
	// Line tells undos with the same text apart, unless the file has changed.
	Line int `json:"line"`
	// Values holds the JSON of each reference. Those to the environment are not among them.
	Values map[string]string `json:"values"`
	// Data is a step that has only the table and the doc string, if the undo uses one.
	Data []byte `json:"data,omitempty"`
	// Secrets holds those that the coordinator never hears of if the step's result is lost.
	Secrets []string `json:"secrets,omitempty"`
}

var (
	errNotKept = errors.New("the action keeps this, and has no value for it")
	errNotOwn  = errors.New("the action may have been declined, and no value shows that what it would undo is this scenario's")
)

// scopeWithout hides what an earlier step has kept under the same keys, so that no undo takes that for its own.
func (r *running) scopeWithout(keeps []keeping) template.Scope {
	return func(reference template.Reference) (any, error) {
		if reads(reference, keeps) {
			return nil, errNotKept
		}
		return r.scope(reference)
	}
}

// mayBeRefusal says whether a reply that has failed its step leaves open that the action had no effect.
func (r *running) mayBeRefusal(t *task, reply *action.Reply) bool {
	if reply.Status/100 != 2 {
		return reply.Unsure || reply.Status != 0
	}
	if reply.Status == http.StatusCreated {
		return false
	}
	// A site that redirects after a success shows its form again after a refusal.
	return reply.Follows || r.expectsRedirectInsteadOf(t, reply.Status)
}

func (r *running) expectsRedirectInsteadOf(t *task, status int) bool {
	expected, err := t.status.Fill(r.scope)
	if expected == nil || err != nil {
		return false
	}
	fits := func(status int) bool {
		return expected.Check(match.Reply{"status": json.Number(strconv.Itoa(status))}) == nil
	}
	return !fits(status) && slices.ContainsFunc([]int{301, 302, 303, 307, 308}, fits)
}

// noteUndos notes only those that cannot touch another's data, if it is doubtful that the action had an effect.
func (r *running) noteUndos(t *task, reply *action.Reply, missed []keeping, doubtful bool) error {
	if len(t.undos) > 0 && reply.Refused {
		r.t.Logf("%s was declined or changed nothing, so its undo will not run", t.title)
		return nil
	}
	scope := r.scopeWithout(missed)
	var errs []error
	for _, undo := range slices.Backward(t.undos) {
		n, err := r.makeNote(undo, scope)
		if doubtful && !undo.isOwn {
			err = errNotOwn
		}
		if err != nil {
			errs = append(errs, undo.notNoted(scope, err))
			continue
		}
		r.t.Logf("undo noted: %s", undo.describe(scope))
		errs = append(errs, r.notes.add(r.t, n))
	}
	return errors.Join(errs...)
}

func (t *task) notNoted(scope template.Scope, why error) error {
	return fmt.Errorf("its undo was not noted: %w\ncheck by hand whether the action had its effect, and only then do: %s", why, t.describe(scope))
}

// makeNote fills the undo, to learn which values it looks up.
func (r *running) makeNote(undo *task, scope template.Scope) (note, error) {
	n := note{ID: rand.Text(), Digest: undo.digest, Title: undo.title, Line: undo.node.Line, Values: map[string]string{}, Secrets: r.secrets}
	_, err := undo.fill(func(reference template.Reference) (any, error) {
		value, err := scope(reference)
		if err != nil {
			return nil, err
		}
		if reference.Source == template.Data {
			n.Data, err = proto.Marshal(&stepv1.Step{Table: r.sent.GetTable(), DocString: r.sent.GetDocString()})
			return value, err
		}
		n.Values[reference.String()] = template.JSON(value)
		return value, nil
	})
	return n, err
}

func (n note) lookUp(reference template.Reference) (any, error) {
	if reference.Source == template.Data {
		var data stepv1.Step
		if err := proto.Unmarshal(n.Data, &data); err != nil {
			return nil, err
		}
		return action.StepData(&data, reference.Name)
	}
	value, ok := n.Values[reference.String()]
	if !ok {
		return nil, errors.New("this value was not noted")
	}
	return template.ParseJSON(value)
}

// undoAll runs the scenario's undos, the latest first. Its hook is not repeatable, so none is sent twice.
func (f *File) undoAll(t *stepsdk.T) error {
	f.hideVariables(t)
	notes, err := f.notes.take(t)
	for i, n := range slices.Backward(notes) {
		restore := shareTime(t, i)
		f.undo(t, n)
		restore()
	}
	return err
}

// shareTime keeps half of the time that is left for the undos that follow.
func shareTime(t *stepsdk.T, following int) (restore func()) {
	deadline, limited := t.Context().Deadline()
	if !limited || following == 0 {
		return func() {}
	}
	return (*execution.Execution)(t).Narrow(time.Until(deadline) / 2)
}

// undo fails the hook at the undo's own line.
func (f *File) undo(t *stepsdk.T, n note) {
	for _, secret := range n.Secrets {
		t.Mask(secret)
	}
	e := (*execution.Execution)(t)
	undo := f.undoOf(n)
	if undo == nil {
		e.FailAt("", fmt.Sprintf("the undo %q was not run, as the file no longer has it as it was", n.Title))
		return
	}
	described := undo.describe(n.lookUp)
	err := undo.perform(t, n)
	if errors.Is(err, action.ErrNoAnswer) {
		endAsUnknown(t)
	}
	if err != nil {
		e.FailAt(fmt.Sprintf("%s:%d", undo.node.File, undo.node.Line), undo.node.Errorf("%s: %w", described, err).Error())
		return
	}
	t.Logf("undo done: %s", described)
}

func (f *File) undoOf(n note) (found *task) {
	for _, undo := range f.undos {
		if undo.digest == n.Digest && (found == nil || undo.node.Line == n.Line) {
			found = undo
		}
	}
	return found
}

func (t *task) perform(hook *stepsdk.T, n note) error {
	ready, err := t.fill(n.lookUp)
	if err != nil {
		return err
	}
	reply, err := ready.send(hook)
	if err != nil {
		return err
	}
	// The undo is answered, even if a redirect that follows it is not.
	if failure := ready.judge(reply); failure != nil {
		return errors.New(failure.Error())
	}
	return nil
}
