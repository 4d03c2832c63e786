package verdict

import (
	"maps"
	"slices"
	"strings"
	"time"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Setup is what a run was tried against. A pass clears only a failure in the same one.
// Versions, addresses and parameters are no part of it.
type Setup struct {
	Environment string
	// Variant holds the ways of its services and its replaced teams, in words. Most runs have none.
	Variant string
}

// SetupOf returns a run's.
func SetupOf(run *recordv1.Run) Setup {
	launch := run.GetLaunch()
	ways := map[string]string{}
	// A run of format 1 has only the titles of its services, and the addresses of its replaced teams.
	for _, title := range launch.GetStarted() {
		if name, way, found := strings.Cut(title, " ("); found {
			ways[name] = strings.TrimSuffix(way, ")")
		}
	}
	maps.Copy(ways, launch.GetWays())
	replaced := launch.GetReplacedTeams()
	if len(replaced) == 0 {
		replaced = launch.GetOverrideAddresses()
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(ways)) {
		parts = append(parts, "--use "+name+"="+ways[name])
	}
	for _, team := range slices.Sorted(slices.Values(replaced)) {
		parts = append(parts, "--team for "+team)
	}
	return Setup{Environment: run.GetEnvironment(), Variant: strings.Join(parts, " and ")}
}

// WayOf returns the way that was chosen for a service, or "".
func (s Setup) WayOf(service string) string {
	for part := range strings.SplitSeq(s.Variant, " and ") {
		if way, found := strings.CutPrefix(part, "--use "+service+"="); found {
			return way
		}
	}
	return ""
}

func (s Setup) String() string {
	if s.Variant == "" {
		return s.Environment
	}
	return s.Environment + " with " + s.Variant
}

// Result is a scenario in one run, with what else decides whether it vouches for a build.
type Result struct {
	Key     string
	Run     int64
	Ordinal uint32
	Phase   recordv1.Phase
	Status  recordv1.Status
	Ended   time.Time
	// Unsettled says that a step may have had its effect, with nobody knowing.
	Unsettled   bool
	Quarantined bool
	// CutShort says that an author, or --cut-waits, has cut a wait of it short.
	CutShort bool
	// Continued says that somebody has continued it after a failure.
	Continued bool

	Setup     Setup
	Submitted time.Time
	// RunFinished is false while the after-run hooks are still to come.
	RunFinished bool
	// HookFailed says that an after-run hook of its run did not pass.
	HookFailed bool
	// Deleted says that retention has deleted its run.
	Deleted bool
}

// Verdict judges the scenario by itself, whatever else happened in its run.
func (r Result) Verdict() Verdict {
	return Of(&apiv1.ScenarioSummary{Phase: r.Phase, Status: r.Status, Unsettled: r.Unsettled, Quarantined: r.Quarantined})
}

// Proven says that the scenario has passed unaided, with all of its waits and all of its run's checks.
func (r Result) Proven() bool {
	return r.Verdict() == Passed && r.RunFinished && !r.HookFailed && !r.CutShort && !r.Continued
}

// Replaces says that a result comes after another of its scenario, so that the other no longer counts.
// A failure that was seen later stands, even if its run began earlier.
func (r Result) Replaces(other Result) bool {
	if r.Setup != other.Setup || r.Submitted.Before(other.Submitted) {
		return false
	}
	if r.Submitted.Equal(other.Submitted) && r.Run <= other.Run {
		return false
	}
	failed := other.Continued || other.Verdict().Troubled() && !Stopped(other.Status)
	return !failed || !r.Proven() || !other.Ended.After(r.Ended)
}
