package execution

import (
	"slices"
	"sync"
)

// maxRecentSecrets bounds the work of masking each result.
const maxRecentSecrets = 64

// maxMask is longer than any credential.
const maxMask = 16 << 10

// recentSecrets carries the credentials that one step showed over to the steps
// after it, which may echo them.
type recentSecrets struct {
	mu      sync.Mutex
	secrets []string
}

func (r *recentSecrets) remember(secrets ...string) {
	if len(secrets) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	kept := slices.DeleteFunc(slices.Clone(r.secrets), func(s string) bool { return slices.Contains(secrets, s) })
	kept = append(kept, secrets...)
	r.secrets = kept[max(0, len(kept)-maxRecentSecrets):]
}

func (r *recentSecrets) list() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.secrets
}

// Mask hides a credential in all that this execution leaves behind.
func (e *Execution) Mask(secret string) {
	e.executor.secrets.remember(secret)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.masker.Add(secret)
}

// MaskJSON hides the parts of a JSON value in all that this execution leaves behind.
func (e *Execution) MaskJSON(value string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.masker.AddJSON(value)
}
