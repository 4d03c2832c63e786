package diagnose

import (
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// flakyFlips is how often a result must change to count as flaky when no team reports a version.
// One fault and its fix make fewer changes than that.
const flakyFlips = 3

// History judges a scenario's results, newest first. A team that was offline is not the scenario's doing, and does not count.
func History(key string, results []*apiv1.ScenarioSummary) *apiv1.History {
	h := &apiv1.History{Key: key, Results: results}
	var retried, flips uint32
	var newer *apiv1.ScenarioSummary
	for _, r := range results {
		if r.GetStatus() == recordv1.Status_STATUS_OFFLINE {
			continue
		}
		if r.GetAttempts() > 1 && !hasFailed(r) {
			retried++
		} else if newer != nil && newer.GetBuild() == r.GetBuild() && hasFailed(newer) != hasFailed(r) {
			flips++
		}
		newer = r
	}
	h.Unsteady = retried + flips
	h.Flaky = retried > 0 || flips >= flakyFlips
	return h
}

// hasFailed counts a pass that somebody has continued as the failure that it began as.
func hasFailed(r *apiv1.ScenarioSummary) bool { return verdict.Of(r).Troubled() || r.GetContinued() }

// Side is one of two runs that are compared.
type Side struct {
	Scenarios []*apiv1.ScenarioSummary
	// Failures holds them by ordinal.
	Failures map[uint32]*apiv1.Failure
}

// Compare returns the scenarios that ended differently, or failed for another cause, and counts the others.
func Compare(first, second Side) (differences []*apiv1.Difference, alike uint32) {
	unmatched := map[string]*apiv1.ScenarioSummary{}
	for _, s := range second.Scenarios {
		unmatched[s.GetKey()] = s
	}
	for _, a := range first.Scenarios {
		d := &apiv1.Difference{First: a, FirstFailure: first.Failures[a.GetOrdinal()], Second: unmatched[a.GetKey()]}
		delete(unmatched, a.GetKey())
		if d.GetSecond() != nil {
			d.SecondFailure = second.Failures[d.GetSecond().GetOrdinal()]
		}
		sameEnd := a.GetStatus() == d.GetSecond().GetStatus() && a.GetPassingSteps() == d.GetSecond().GetPassingSteps() && a.GetContinued() == d.GetSecond().GetContinued()
		if sameEnd && d.GetFirstFailure().GetCause() == d.GetSecondFailure().GetCause() {
			alike++
		} else {
			differences = append(differences, d)
		}
	}
	for _, b := range second.Scenarios {
		if unmatched[b.GetKey()] != nil {
			differences = append(differences, &apiv1.Difference{Second: b, SecondFailure: second.Failures[b.GetOrdinal()]})
		}
	}
	return differences, alike
}
