// Package load sums up the scenarios of a load run, judges them by thresholds, and compares two runs. It does no I/O.
package load

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

type threshold struct {
	text, team, measure string
	limit               float64
}

var thresholdShape = regexp.MustCompile(`^(?:([a-z0-9-]+):)?(?:(p50|p95|p99|max)<(.+)|(failed)<([\d.]+)%|(rate)>([\d.]+)(?:/s)?)$`)

func parse(text string) (t threshold, err error) {
	found := thresholdShape.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), "")))
	if found == nil {
		return t, fmt.Errorf("%.80q is no threshold; write one as in p95<500ms, finance:p99<2s, failed<1%% or rate>20", text)
	}
	t = (threshold{text: text, team: found[1], measure: found[2] + found[4] + found[6]})
	if found[3] == "" {
		t.limit, err = strconv.ParseFloat(found[5]+found[7], 64)
		return t, err
	}
	limit, err := duration.Parse(found[3])
	t.limit = float64(limit)
	return t, err
}

// breach returns what was measured if the threshold does not hold. A threshold with nothing to measure never holds.
func (t threshold) breach(l *apiv1.Latency) string {
	latency := map[string]*durationpb.Duration{"p50": l.GetP50(), "p95": l.GetP95(), "p99": l.GetP99(), "max": l.GetMax()}[t.measure].AsDuration()
	share := 100 * float64(l.GetFailed()) / float64(max(l.GetCount(), 1))
	switch {
	case l.GetCount() == 0:
		return "nothing was measured"
	case t.measure == "failed" && share >= t.limit && share > 0:
		return fmt.Sprintf("it is %.2f%%", share)
	case t.measure == "rate" && l.GetPerSecond() <= t.limit:
		return fmt.Sprintf("it is %.1f/s", l.GetPerSecond())
	case t.measure != "failed" && t.measure != "rate" && float64(latency) >= t.limit:
		return "it is " + duration.Format(latency)
	}
	return ""
}

func teamLatency(r *apiv1.LoadReport, team string) *apiv1.Latency {
	for _, latency := range r.GetTeams() {
		if latency.GetTeam() == team {
			return latency
		}
	}
	return nil
}

// breaches returns the thresholds that do not hold. No scenario may fail unless a threshold allows it,
// either for all scenarios or for the team at whose step it failed.
func breaches(r *apiv1.LoadReport, failedAt map[string]uint32) (all []string) {
	lenient := map[string]bool{}
	for _, text := range r.GetLoad().GetThresholds() {
		t, _ := parse(text)
		of := r.GetScenarios()
		lenient[t.team] = lenient[t.team] || t.measure == "failed"
		if t.team != "" {
			of = teamLatency(r, t.team)
		}
		if measured := t.breach(of); measured != "" {
			all = append(all, text+" does not hold: "+measured)
		}
	}
	failed := r.GetScenarios().GetFailed()
	for team, n := range failedAt {
		if lenient[team] {
			failed -= n
		}
	}
	if count := r.GetScenarios().GetCount(); count == 0 {
		all = append(all, "no scenario ran")
	} else if failed > 0 && !lenient[""] {
		all = append(all, fmt.Sprintf("%d of %d scenarios did not pass, and no threshold allows that", failed, count))
	}
	return all
}

const (
	maxDuration   = 24 * time.Hour
	maxThresholds = 100
)

// Check reports what is wrong with the settings of a load run.
func Check(l *recordv1.Load) (err error) {
	switch length := l.GetDuration().AsDuration(); {
	case l.GetRate() != 0 && l.GetConcurrency() != 0, !(l.GetRate() > 0) && l.GetConcurrency() == 0:
		return errors.New("a load run has either a rate or a concurrency")
	case length <= 0 || length > maxDuration:
		return errors.New("a load run needs a length, of up to a day")
	case l.GetRate()*length.Seconds() > selection.MaxScenarios || len(l.GetThresholds()) > maxThresholds:
		return fmt.Errorf("a load run starts up to %d scenarios, and has up to %d thresholds", selection.MaxScenarios, maxThresholds)
	}
	for _, text := range l.GetThresholds() {
		_, parseErr := parse(text)
		err = errors.Join(err, parseErr)
	}
	return err
}
