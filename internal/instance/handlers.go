package instance

import "sync"

// handlers holds the executions whose handlers have been admitted and have not returned.
type handlers struct {
	mu sync.Mutex
	// byID counts them, as a repeatable step may come again under an id that the ledger has forgotten.
	byID map[string]int
}

func (h *handlers) add(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byID == nil {
		h.byID = map[string]int{}
	}
	h.byID[id]++
}

// removeWhen removes a handler that has returned at once, so that nobody gets its result
// and is then told that it still runs. It does not wait for any other.
func (h *handlers) removeWhen(id string, returned <-chan struct{}) {
	select {
	case <-returned:
		h.remove(id)
	default:
		go func() {
			<-returned
			h.remove(id)
		}()
	}
}

func (h *handlers) remove(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.byID[id]--
	if h.byID[id] == 0 {
		delete(h.byID, id)
	}
}

func (h *handlers) has(id string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.byID[id] > 0
}

func (h *handlers) none() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.byID) == 0
}
