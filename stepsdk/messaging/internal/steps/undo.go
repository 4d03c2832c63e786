package steps

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// note is an undo that is due. Any team can write to the session, so a note only names an undo of the file, and holds no request.
type note struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
	Title  string `json:"title"`
	// Values holds the JSON of each reference. Those to the environment are not among them.
	Values map[string]string `json:"values"`
	// Data is a step that has only the table and the doc string, if the undo uses one.
	Data []byte `json:"data,omitempty"`
	// Secrets holds those that the coordinator never hears of if the step's result is lost.
	Secrets []string `json:"secrets,omitempty"`
}

var errNotKept = errors.New("the action keeps this, and has no value for it")

// checkUndos looks up each value of the undos that does not come from the reply.
func (r *running) checkUndos(t *task, keeps []keeping) error {
	if len(t.undos) == 0 {
		return nil
	}
	for _, use := range t.undoUses() {
		if _, err := use.Value(r.scopeWithout(keeps)); err != nil && !errors.Is(err, errNotKept) {
			return err
		}
	}
	_, err := r.notes.cipher(r.t)
	return err
}

// scopeWithout hides what an earlier step has kept under the same keys, so that no undo takes that for its own.
func (r *running) scopeWithout(keeps []keeping) template.Scope {
	return func(reference template.Reference) (any, error) {
		if reads(reference, keeps) {
			return nil, errNotKept
		}
		return r.scope(reference)
	}
}

func (r *running) noteUndos(t *task, reply *action.Reply, missed []keeping) error {
	if len(t.undos) > 0 && reply.Refused {
		r.t.Logf("%s was declined, so its undo will not run", t.title)
		return nil
	}
	var errs []error
	for _, undo := range slices.Backward(t.undos) {
		n, err := r.makeNote(undo, r.scopeWithout(missed))
		if err != nil {
			errs = append(errs, fmt.Errorf("its undo will not run: %w", err))
			continue
		}
		errs = append(errs, r.notes.add(r.t, n))
	}
	return errors.Join(errs...)
}

// makeNote fills the undo, to learn which values it looks up.
func (r *running) makeNote(undo *task, scope template.Scope) (note, error) {
	n := note{ID: rand.Text(), Digest: undo.digest, Title: undo.title, Values: map[string]string{}, Secrets: r.secrets}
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
	notes, err := f.notes.take(t)
	errs := []error{err}
	for i, n := range slices.Backward(notes) {
		restore := shareTime(t, i)
		errs = append(errs, f.undo(t, n))
		restore()
	}
	return errors.Join(errs...)
}

// shareTime keeps half of the time that is left for the undos that follow.
func shareTime(t *stepsdk.T, following int) (restore func()) {
	deadline, limited := t.Context().Deadline()
	if !limited || following == 0 {
		return func() {}
	}
	return (*execution.Execution)(t).Narrow(time.Until(deadline) / 2)
}

func (f *File) undo(t *stepsdk.T, n note) error {
	for _, secret := range n.Secrets {
		t.Mask(secret)
	}
	undo, ok := f.undos[n.Digest]
	if !ok {
		return fmt.Errorf("the undo %q was not run, as the file no longer has it as it was", n.Title)
	}
	ready, err := undo.fill(n.lookUp)
	if err != nil {
		return undo.blame(err)
	}
	reply, err := ready.send(t)
	if err != nil {
		return undo.blame(err)
	}
	return undo.blame(ready.judge(reply))
}
