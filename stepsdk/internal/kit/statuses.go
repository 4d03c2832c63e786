package main

import (
	"errors"
	"sync/atomic"
)

var statusSamples = map[string]func(*team){
	"all-statuses": func(k *team) {
		k.Step("^a step$", pass)
		k.Step("^a failing step$", fail)
		k.Step("^a pending step$", pend)
		k.Step("^a skipped step$", skip)
		ambiguous(k)
	},
	"failedish-combinations": func(k *team) {
		k.Step("^a step$", pass)
		k.Step("^a skipped step$", skip)
		k.Step("^a pending step$", pend)
		ambiguous(k)
		k.Step("^a failing step$", fail)
	},
	"ambiguous": func(k *team) {
		k.Step("^a (.*?) with (.*?)$", func(*step, string, string) {})
		k.Step("^a step with (.*?)$", takeOne)
	},
	"empty": passing(),
	"pending": func(k *team) {
		passing("an implemented non-pending step", "an implemented step that is skipped")(k)
		k.Step("an unimplemented pending step", pend)
	},
	"pending-exception": func(k *team) {
		k.Step("an unimplemented pending step", func(t *step) error { return t.Pending("TODO") })
	},
	"skipped": func(k *team) {
		passing("a step that does not skip", "a step that is skipped")(k)
		k.Step("I skip a step", skip)
	},
	"skipped-exception":      func(k *team) { k.Step("I skip a step", func(t *step) error { return t.Skip("skipping") }) },
	"stack-traces":           func(k *team) { k.Step("a step throws an exception", func(*step) { panic("BOOM") }) },
	"undefined":              passing("an implemented step", "a step that will be skipped"),
	"undefined-multiple":     passing("an implemented step", "a step that will be skipped"),
	"unknown-parameter-type": func(k *team) { k.Step("{airport} is closed because of a strike", takeOne) },
	"unused-steps":           passing("a step that is used", "a step that is not used"),
	"retry": func(k *team) {
		k.Step("a step that always passes", pass)
		k.Step("a step that passes the second time", passOn(2))
		k.Step("a step that passes the third time", passOn(3))
		k.Step("a step that always fails", fail)
	},
	"retry-ambiguous": passing("an ambiguous step", "an ambiguous step"),
	"retry-pending":   func(k *team) { k.Step("a pending step", pend) },
	"retry-undefined": passing(),
}

func ambiguous(k *team) {
	k.Step("^an ambiguous (.*?)$", takeOne)
	k.Step("^(.*?) ambiguous step$", takeOne)
}

func passOn(call int32) func(*step) error {
	var calls atomic.Int32
	return func(*step) error {
		if calls.Add(1) < call {
			return errors.New("not yet")
		}
		return nil
	}
}
