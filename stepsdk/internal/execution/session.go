package execution

import (
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// session is what an execution did with the session that it was sent.
type session struct {
	reads   []string
	changes map[string]*stepv1.Value
}

func (e *Execution) value(key string) *stepv1.Value {
	if changed, ok := e.session.changes[key]; ok {
		return changed
	}
	return e.request.GetSession()[key]
}

func (e *Execution) keys() []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(e.request.GetSession())), maps.Keys(e.session.changes))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return e.value(key).GetJson() == "" })
}

// Keys returns the session's keys in order.
func (e *Execution) Keys() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.keys()
}

// Get returns a key's JSON, which is empty if the session does not have the key.
func (e *Execution) Get(key string) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !slices.Contains(e.session.reads, key) && len(e.session.reads) < MaxKeys && checkKey(key) == nil {
		e.session.reads = append(e.session.reads, key)
	}
	return e.value(key).GetJson()
}

// Set changes a key. Empty JSON deletes it.
func (e *Execution) Set(key, json string, secret bool) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if secret {
		e.masks = append(e.masks, json)
	}
	if err := checkKey(key); err != nil {
		return err
	}
	if !utf8.ValidString(json) {
		return fmt.Errorf("the value for session key %q is not valid UTF-8", key)
	}
	size := len(json)
	count := 1
	if json == "" {
		count = 0
	}
	for _, other := range e.keys() {
		if other != key {
			size += len(e.value(other).GetJson())
			count++
		}
	}
	if size > MaxSessionBytes || count > MaxKeys {
		return fmt.Errorf("setting %q would make the session %d bytes in %d keys; the limits are %d and %d. Attach large data instead",
			key, size, count, MaxSessionBytes, MaxKeys)
	}
	if e.session.changes == nil {
		e.session.changes = map[string]*stepv1.Value{}
	}
	e.session.changes[key] = &stepv1.Value{Json: json, Secret: secret}
	return nil
}

func checkKey(key string) error {
	if key == "" || len(key) > maxKeyBytes || !utf8.ValidString(key) {
		return fmt.Errorf("%.40q cannot be a session key: use 1 to %d bytes of UTF-8", key, maxKeyBytes)
	}
	return nil
}
