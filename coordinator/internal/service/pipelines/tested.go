package pipelines

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/gate"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// touchingTested narrows a selection to the scenarios that touch a tested component, if there is one.
func touchingTested(wanted *apiv1.Selection, tested *apiv1.Tested) *apiv1.Selection {
	if tested == nil {
		return wanted
	}
	narrowed := &apiv1.Selection{}
	proto.Merge(narrowed, wanted)
	narrowed.Touching = []string{tested.GetComponent()}
	return narrowed
}

// versions reads from the record which versions of one component the results of some runs were against.
type versions struct {
	keeper *Gatekeeper
	tested *apiv1.Tested
	runs   map[int64]*testedRun
}

type testedRun struct {
	way string
	// spans holds, by ordinal, what the component's spans say.
	spans map[uint32][]traces.Component
	// gaps holds the ordinals that may lack some, in order. It is empty if the component has sent none.
	gaps []uint32
	// likely says that the run may have met the version.
	likely bool
}

// versionsIn takes runs, newest first. It returns those that bear on the version, or else the newest, to say what that has met.
func (k *Gatekeeper) versionsIn(ctx context.Context, r *apiv1.CheckGateRequest, all []*recordv1.Run) (*versions, []*recordv1.Run, error) {
	v := &versions{keeper: k, tested: r.GetTested(), runs: map[int64]*testedRun{}}
	// A run that has seen no version, as when the component is down, is taken to be against the last one seen in its setup.
	lastSeen := map[verdict.Setup]bool{}
	var first *recordv1.Run
	for _, run := range slices.Backward(all) {
		found, met, err := v.read(ctx, run)
		if err != nil {
			return nil, nil, err
		}
		setup := verdict.SetupOf(run)
		if len(met) > 0 {
			lastSeen[setup] = slices.Contains(met, v.tested.GetVersion())
		}
		found.likely = lastSeen[setup] || len(met) == 0 && len(r.GetLabels()) > 0
		if found.likely && first == nil {
			first = run
		}
		v.runs[run.GetId()] = found
	}
	bearing := slices.DeleteFunc(slices.Clone(all), func(run *recordv1.Run) bool { return !v.runs[run.GetId()].likely && !underWayAtStartOf(run, first) })
	if len(bearing) == 0 {
		bearing = all[:min(len(all), 1)]
	}
	return v, bearing, nil
}

// underWayAtStartOf says that a run may have met, after a deployment, what a later one began with.
func underWayAtStartOf(run, later *recordv1.Run) bool {
	if later == nil || run.GetSubmitted().AsTime().After(later.GetSubmitted().AsTime()) {
		return false
	}
	return run.GetFinished() == nil || run.GetFinished().AsTime().After(later.GetSubmitted().AsTime())
}

// read also returns the versions that the run's spans and manifests state.
func (v *versions) read(ctx context.Context, run *recordv1.Run) (found *testedRun, met []string, err error) {
	name := v.tested.GetComponent()
	found = &testedRun{way: run.GetLaunch().GetWays()[name], spans: map[uint32][]traces.Component{}}
	components, err := v.keeper.Spans.Named(ctx, run.GetId(), name)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range components {
		found.spans[c.Ordinal] = append(found.spans[c.Ordinal], c)
		met = append(met, c.Version)
	}
	if len(components) > 0 {
		found.gaps, err = v.keeper.Spans.Gaps(ctx, run.GetId())
		if err != nil {
			return nil, nil, err
		}
	}
	// Reading every manifest of a large catalog would be slow.
	own := slices.DeleteFunc(slices.Clone(run.GetManifestHashes()), func(key string) bool { return !strings.HasPrefix(key, name+"/") })
	manifests, err := v.keeper.Manifests.OfRun(ctx, &recordv1.Run{ManifestHashes: own})
	if err != nil {
		return nil, nil, err
	}
	for _, m := range manifests {
		met = append(met, m.GetVersion())
	}
	return found, slices.DeleteFunc(met, func(version string) bool { return version == "" }), nil
}

func (v *versions) rule(ctx context.Context) *gate.Tested {
	return &gate.Tested{
		Component: v.tested.GetComponent(), Version: v.tested.GetVersion(),
		EvidenceOf: func(r verdict.Result) (gate.Evidence, error) { return v.evidenceOf(ctx, r) },
	}
}

func (v *versions) evidenceOf(ctx context.Context, r verdict.Result) (gate.Evidence, error) {
	if r.Deleted {
		// Retention gives only the failures that may have been against the version.
		return gate.Evidence{Way: r.Setup.WayOf(v.tested.GetComponent()), Likely: true}, nil
	}
	scenario, err := v.keeper.Journal.Scenario(ctx, r.Run, r.Ordinal)
	if err != nil {
		return gate.Evidence{}, err
	}
	run := v.runs[r.Run]
	e := gate.Evidence{Way: run.way, Likely: run.likely}
	_, e.SpansLost = slices.BinarySearch(run.gaps, r.Ordinal)
	for _, c := range run.spans[r.Ordinal] {
		if c.Attempt == len(scenario.GetAttempts())-1 {
			e.Spans = append(e.Spans, c.Version)
		}
	}
	for _, step := range view.Last(scenario.GetAttempts()).GetSteps() {
		try := view.LastTry(step)
		// A try that has handed its step on was another team's.
		own := plan.Owner(step.GetStep()).GetTeam() == v.tested.GetComponent() && try != nil && try.GetResult().GetDelegate() == ""
		if own && !slices.Contains(e.Manifests, try.GetSent().GetVersion()) {
			e.Manifests = append(e.Manifests, try.GetSent().GetVersion())
		}
	}
	return e, nil
}
