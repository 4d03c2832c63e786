package execution

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const (
	// maxMaskBytes bounds all that one step masks.
	maxMaskBytes = 8 << 20
	// These bound what a team carries from one scenario to the next.
	maxRecentMasks     = 64
	maxRecentMaskBytes = 16 << 10
)

// recentMasks carries what one step has masked over to the steps of other scenarios, since a team may keep a token for all of them.
type recentMasks struct {
	mu    sync.Mutex
	masks []string
}

func (r *recentMasks) remember(secret string) {
	if len(secret) > maxRecentMaskBytes {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	kept := slices.DeleteFunc(slices.Clone(r.masks), func(s string) bool { return s == secret })
	kept = append(kept, secret)
	r.masks = kept[max(0, len(kept)-maxRecentMasks):]
}

func (r *recentMasks) list() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.masks
}

// Mask has the coordinator hide a credential.
func (e *Execution) Mask(secret string) {
	e.executor.recent.remember(secret)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.masks = append(e.masks, secret)
}

// MaskValue has the coordinator hide a session value, even if it was not set as a secret.
func (e *Execution) MaskValue(key string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if value := e.value(key); !value.GetSecret() {
		e.masks = append(e.masks, value.GetJson())
	}
}

// addMasks tells the coordinator of the secrets that it cannot see in the result's changes.
// If they are too many, nothing is left that could show one.
func (e *Execution) addMasks(result *stepv1.Result) {
	told := map[string]bool{"": true}
	for _, value := range result.GetChanges() {
		if value.GetSecret() {
			told[value.GetJson()] = true
		}
	}
	size := 0
	for _, secret := range slices.Concat(e.masks, e.executor.recent.list()) {
		if told[secret] {
			continue
		}
		told[secret] = true
		size += len(secret)
		result.Masks = append(result.Masks, strings.ToValidUTF8(secret, "\uFFFD"))
		if !utf8.ValidString(secret) {
			// The coordinator undoes the escapes, and so finds the bytes themselves.
			result.Masks = append(result.Masks, url.PathEscape(secret))
		}
	}
	if size > maxMaskBytes {
		if result.GetOutcome() != stepv1.Outcome_OUTCOME_UNKNOWN {
			result.Outcome = stepv1.Outcome_OUTCOME_FAILED
		}
		result.Message = fmt.Sprintf("a step may mask %d MiB; all that this one left behind was dropped", maxMaskBytes>>20)
		result.Stack = ""
		result.Delegate = ""
		result.Changes = nil
		result.Evidence = nil
		result.Masks = nil
	}
}
