package load

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// measures holds how much longer something must take before it counts. The tail is the noisier.
var measures = []struct {
	name            string
	quantile, ratio float64
	floor           time.Duration
}{{"p50", 0.5, 1.25, 10 * time.Millisecond}, {"p95", 0.95, 2, 100 * time.Millisecond}}

// deviations is the width of the interval around a quantile. At 3, two intervals rarely fail to overlap by chance.
const deviations = 3

// bounds returns an interval that holds the true quantile, whatever the distribution, or false if there are too few times.
func bounds(sorted []time.Duration, q float64) (low, high time.Duration, ok bool) {
	n := float64(len(sorted))
	margin := deviations * math.Sqrt(n*q*(1-q))
	return rank(sorted, n*q-margin), rank(sorted, n*q+margin), n*q+margin <= n
}

// slowdowns returns the largest first.
func slowdowns(before, after table) (all []*apiv1.Slowdown) {
	for _, k := range slices.SortedFunc(maps.Keys(after), compareKeys) {
		if before[k] == nil {
			continue
		}
		then := slices.Sorted(slices.Values(before[k].times))
		now := slices.Sorted(slices.Values(after[k].times))
		for _, m := range measures {
			_, high, enoughThen := bounds(then, m.quantile)
			low, _, enoughNow := bounds(now, m.quantile)
			if enoughThen && enoughNow && float64(low) > m.ratio*float64(high) && low-high > m.floor {
				all = append(all, &apiv1.Slowdown{
					Team:    k.team,
					Name:    k.name,
					Measure: m.name,
					Before:  durationpb.New(quantile(then, m.quantile)),
					After:   durationpb.New(quantile(now, m.quantile)),
				})
				break
			}
		}
	}
	growth := func(s *apiv1.Slowdown) time.Duration { return s.GetAfter().AsDuration() - s.GetBefore().AsDuration() }
	slices.SortStableFunc(all, func(a, b *apiv1.Slowdown) int { return cmp.Compare(growth(b), growth(a)) })
	return all
}

// Comparable says whether two runs have enough times of some step in common for a slowdown to show.
func Comparable(before, after *Tally) bool {
	for k, s := range after.calls {
		if other := before.calls[k]; other != nil && min(len(s.times), len(other.times)) >= deviations*deviations {
			return true
		}
	}
	return false
}
