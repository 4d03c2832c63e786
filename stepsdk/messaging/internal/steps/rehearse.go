package steps

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// maxRehearsals bounds the mixes of stand-ins that are tried for one undo.
const maxRehearsals = 1000

// standIns take the place of a value that only the reply will give. Wherever it stands, one of them fits.
var standIns = []any{"/1", json.Number("1"), map[string]any{"a": "1"}}

// checkUndos finds each fault of the undos that does not depend on the reply.
func (r *running) checkUndos(t *task, keeps []keeping) error {
	if len(t.undos) == 0 {
		return nil
	}
	for _, undo := range t.undos {
		if err := rehearse(undo, r.scopeWithout(keeps)); err != nil {
			return undo.blame(err)
		}
	}
	_, err := r.notes.cipher(r.t)
	return err
}

func rehearse(undo *task, scope template.Scope) error {
	nameIsOpen := false
	for _, use := range undo.uses {
		_, err := use.Value(scope)
		if err != nil && !errors.Is(err, errNotKept) {
			return err
		}
		nameIsOpen = nameIsOpen || err != nil && strings.Contains(use.Name, "${session.")
	}
	if _, err := undo.expect.Fill(scope); err != nil && !errors.Is(err, errNotKept) {
		return err
	}
	// No stand-in leads to a key of the session.
	if nameIsOpen {
		return nil
	}
	return (&rehearsal{undo: undo, scope: scope, chosen: map[template.Reference]any{}}).try()
}

// rehearsal fills an undo before its action is sent.
type rehearsal struct {
	undo   *task
	scope  template.Scope
	chosen map[template.Reference]any
	tries  int
}

// try returns an error only if no mix of stand-ins can fill the undo.
func (r *rehearsal) try() error {
	r.tries++
	if r.tries > maxRehearsals {
		return nil
	}
	var open *template.Reference
	_, err := r.undo.action.Fill(func(reference template.Reference) (any, error) {
		if value, ok := r.chosen[reference]; ok {
			return value, nil
		}
		value, err := r.scope(reference)
		if errors.Is(err, errNotKept) {
			open = &reference
		}
		return value, err
	})
	if open == nil {
		return err
	}
	defer delete(r.chosen, *open)
	var errs []error
	for _, standIn := range standIns {
		r.chosen[*open] = standIn
		err := r.try()
		if err == nil {
			return nil
		}
		errs = append(errs, err)
	}
	return errs[0]
}
