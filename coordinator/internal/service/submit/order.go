package submit

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// Order asks a shared coordinator for a run, on behalf of somebody who has been allowed.
type Order struct {
	Project, By string
	// Definition, unless it is empty, names the run definition that Selection and Settings go over.
	Definition string
	Selection  *apiv1.Selection
	Settings   *apiv1.Settings
	// Once, if it has a key, lets the order start at most one run.
	Once runs.Request
	// Occurrence, unless it is nil, is the time of a schedule that the run uses up.
	Occurrence *projects.Occurrence
	RerunOf    int64
	Trial      bool
	// Stored says that the files which it sends were the project's.
	Stored bool
}

const maxKey = 200

// Once returns an [Order.Once]. The essence is what must be the same whenever the idempotency key is.
func Once(key string, essence proto.Message) (runs.Request, error) {
	if len(key) > maxKey {
		return runs.Request{}, refusal.Invalid("an idempotency key has up to %d bytes", maxKey)
	}
	if key == "" {
		return runs.Request{}, nil
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(essence)
	if err != nil {
		return runs.Request{}, err
	}
	return runs.Request{Key: key, Hash: text.Hash(string(encoded))}, nil
}

// WithDefinition returns the order with the selection and the settings of its definition under its own.
func (o Order) WithDefinition(ctx context.Context, definitions *projects.Definitions) (Order, error) {
	if o.Definition == "" {
		return o, nil
	}
	if proto.Size(o.Selection) > proto.Size(&apiv1.Selection{Shard: o.Selection.GetShard(), Order: o.Selection.GetOrder()}) {
		return Order{}, refusal.Invalid("a definition has its own selection, so leave paths, tags, names and touching out")
	}
	stored, err := definitions.Get(ctx, o.Project, o.Definition)
	if err != nil {
		return Order{}, refusal.About(err, "definition", o.Definition)
	}
	d, err := convert.Definition(stored)
	if err != nil {
		return Order{}, err
	}
	chosen := &apiv1.Selection{}
	proto.Merge(chosen, d.GetSelection())
	proto.Merge(chosen, o.Selection)
	o.Selection = chosen
	o.Settings = mergeSettings(d.GetSettings(), o.Settings)
	// A run that is started by hand gets the schedule's zone too, so that it tries out what the schedule will do.
	if len(d.GetSchedule().GetTimes()) > 0 {
		o.Settings.TimeZone = cmp.Or(o.Settings.GetTimeZone(), d.GetSchedule().GetTimeZone())
	}
	return o, nil
}

// mergeSettings differs from a plain merge, which would add lists up, and would not let a time of 0 win.
func mergeSettings(base, own *apiv1.Settings) *apiv1.Settings {
	merged := &apiv1.Settings{}
	proto.Merge(merged, base)
	if own.GetOnlyTeams() != nil {
		merged.OnlyTeams = nil
	}
	proto.Merge(merged, own)
	merged.StepTimeout = cmp.Or(own.GetStepTimeout(), base.GetStepTimeout())
	merged.TeamWait = cmp.Or(own.GetTeamWait(), base.GetTeamWait())
	merged.TraceQuiet = cmp.Or(own.GetTraceQuiet(), base.GetTraceQuiet())
	merged.MaxWait = cmp.Or(own.GetMaxWait(), base.GetMaxWait())
	merged.CutWaits = cmp.Or(own.GetCutWaits(), base.GetCutWaits())
	merged.Hold = cmp.Or(own.GetHold(), base.GetHold())
	return merged
}
