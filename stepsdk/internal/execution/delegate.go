package execution

import "strings"

// Delegate hands the step on, if it passes. A sentence that would never run fails it.
func (e *Execution) Delegate(sentence string) {
	if strings.TrimSpace(sentence) == "" {
		e.Fail("the step is handed on as an empty sentence; give Delegate the text of another step")
		return
	}
	earlier := e.swapDelegate(strings.ToValidUTF8(sentence, "\uFFFD"))
	if earlier != "" {
		// The sentences are not quoted, as a secret in them must stay as it is to be masked.
		e.Fail("a step can be handed on only once, and this one is handed on as both of these:\n  " +
			earlier + "\n  " + sentence + "\nNeither was run. Write them as two steps")
	}
}

func (e *Execution) swapDelegate(sentence string) (earlier string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	earlier = e.delegate
	e.delegate = sentence
	return earlier
}
