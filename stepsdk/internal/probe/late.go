package main

import (
	"time"

	"github.com/stepmesh/stepmesh/stepsdk"
)

// addLateSteps adds those whose result, or whose owner, is known only later.
func addLateSteps(team *stepsdk.Team) {
	team.Step(name+" takes {duration} to see {word}", func(t *stepsdk.T, d time.Duration, gate string) error {
		enter(t, "begins to look")
		time.Sleep(d)
		return sees(t, gate)
	}, stepsdk.Repeatable())
	team.Step(name+" hands on {string}", func(t *stepsdk.T, sentence string) { t.Delegate(sentence) }, stepsdk.Repeatable())
}
