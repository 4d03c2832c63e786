// Package view reads what has happened to a scenario: its decisive step, its counts, its trace ids,
// and the words that every report and page uses for them. It decides nothing, and does no I/O.
package view

import (
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	passed  = recordv1.Status_STATUS_PASSED
	skipped = recordv1.Status_STATUS_SKIPPED
	failed  = recordv1.Status_STATUS_FAILED
	unknown = recordv1.Status_STATUS_OUTCOME_UNKNOWN
)

// Acceptable says that a step or an attempt has passed or was skipped. Package verdict judges scenarios and runs.
func Acceptable(status recordv1.Status) bool { return status == passed || status == skipped }

// severity follows Cucumber's order. The kinds of failure are equal, so the first
// one names the scenario's, but for an unknown outcome, which nothing may hide.
func severity(status recordv1.Status) recordv1.Status {
	if status == unknown {
		return failed + 1
	}
	return min(status, failed)
}

// Decisive returns the step that gave an attempt its status, or nil if all passed.
func Decisive(attempt *recordv1.Attempt) *recordv1.StepRecord {
	var worst *recordv1.StepRecord
	for _, step := range attempt.GetSteps() {
		if severity(step.GetStatus()) > max(passed, severity(worst.GetStatus())) {
			worst = step
		}
	}
	return worst
}

// Current returns the first step of a scenario that has not ended, or nil.
func Current(s *recordv1.Scenario) *recordv1.StepRecord {
	for _, step := range Last(s.GetAttempts()).GetSteps() {
		if step.GetEnded() == nil {
			return step
		}
	}
	return nil
}

// Unsettled says that a step of the attempt may have had its effect, or may yet,
// with nobody knowing. Only a person may decide to run such a scenario again.
func Unsettled(attempt *recordv1.Attempt) bool {
	for _, step := range attempt.GetSteps() {
		if step.GetStatus() == unknown || Last(step.GetTries()).GetResult().GetAbandoned() {
			return true
		}
	}
	return false
}

// Last returns the last of some attempts or tries, or nil.
func Last[T any](all []*T) *T {
	if len(all) == 0 {
		return nil
	}
	return all[len(all)-1]
}
