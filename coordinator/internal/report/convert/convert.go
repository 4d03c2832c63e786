// Package convert turns the store's plain values into the messages of the API, and back. It does no I/O.
package convert

import (
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/history"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Each converts a list. An empty one becomes nil.
func Each[From, To any](all []From, convert func(From) To) []To {
	var converted []To
	for _, one := range all {
		converted = append(converted, convert(one))
	}
	return converted
}

// Time returns nil for the zero time.
func Time(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

// Summary converts that of a scenario.
func Summary(s journal.Summary) *apiv1.ScenarioSummary {
	return &apiv1.ScenarioSummary{
		Run: s.Run, Ordinal: s.Ordinal, Stage: s.Stage, Key: s.Key, Uri: s.URI, Line: s.Line, Feature: s.Feature, Name: s.Name, Teams: s.Teams,
		Phase: s.Phase, Status: s.Status, Reason: s.Reason, Quarantined: s.Quarantined, Unsettled: s.Unsettled, CutShort: s.CutShort, Hold: s.Hold, Continued: s.Continued,
		Steps: s.Steps, PassingSteps: s.PassingSteps, Attempts: s.Attempts, Build: s.Build,
		Wakes: Time(s.Wakes), Deadline: Time(s.Deadline), Ended: Time(s.Ended), Duration: durationpb.New(s.Duration),
	}
}

// Progress judges the counts of a run, unless the run has been closed with a tally.
func Progress(p queue.Progress) (*apiv1.Progress, error) {
	progress := &apiv1.Progress{}
	if p.Tallied {
		if err := proto.Unmarshal(p.Tally, progress); err != nil {
			return nil, err
		}
		return progress, nil
	}
	for _, count := range p.Counts {
		verdict.Count(progress, count, count.N)
	}
	// They are counted a moment later than the waiting, which they are among.
	progress.Held = min(p.Held, progress.GetWaiting())
	progress.NextWake = Time(p.NextWake)
	for _, h := range p.Holdups {
		progress.Holdups = append(progress.Holdups, &apiv1.Holdup{Ordinal: h.Ordinal, Place: h.Place, Reason: h.Reason})
	}
	verdict.Conclude(p.Run, progress)
	return progress, nil
}

// Failures decodes the explanations that the store has kept.
func Failures(stored []history.Failure) ([]*apiv1.Failure, error) {
	var failures []*apiv1.Failure
	for _, kept := range stored {
		failure := &apiv1.Failure{}
		if err := proto.Unmarshal(kept.Data, failure); err != nil {
			return nil, err
		}
		failure.Ordinal = kept.Ordinal
		failures = append(failures, failure)
	}
	return failures, nil
}

// Overrun converts a handler that may still be running.
func Overrun(o queue.Overrun) *apiv1.Overrun {
	return &apiv1.Overrun{Run: o.Run, Ordinal: o.Ordinal, Place: o.Place, Team: o.Team, Address: o.Address}
}

// Quarantine converts that of one scenario.
func Quarantine(q projects.Quarantine) *apiv1.QuarantinedScenario {
	return &apiv1.QuarantinedScenario{Key: q.Key, Title: q.Title, Quarantine: &recordv1.Quarantine{Reason: q.Reason, Until: Time(q.Until), By: q.By}}
}

// QuarantinesByKey converts those of a project, for looking up a scenario's.
func QuarantinesByKey(all []projects.Quarantine) map[string]*recordv1.Quarantine {
	byKey := map[string]*recordv1.Quarantine{}
	for _, q := range all {
		byKey[q.Key] = Quarantine(q).GetQuarantine()
	}
	return byKey
}

// Revision converts one state of a file.
func Revision(r projects.Revision) *apiv1.Revision {
	return &apiv1.Revision{
		Path: r.Path, Number: r.Number, Author: r.Author, Time: Time(r.Time), Hash: r.Hash,
		Deleted: r.Deleted, MovedFrom: r.MovedFrom, MovedTo: r.MovedTo, Pushed: r.Pushed,
	}
}

// Definition decodes a run definition.
func Definition(stored projects.Definition) (*apiv1.Definition, error) {
	d := &apiv1.Definition{}
	if err := proto.Unmarshal(stored.Spec, d); err != nil {
		return nil, err
	}
	d.Revision = stored.Revision
	d.NextTime = Time(stored.NextTime)
	d.Problem = stored.Problem
	return d, nil
}

// StoredDefinition encodes one. next is zero for one that never runs by itself.
func StoredDefinition(d *apiv1.Definition, next time.Time) (projects.Definition, error) {
	spec, err := proto.Marshal(&apiv1.Definition{Name: d.GetName(), Selection: d.GetSelection(), Settings: d.GetSettings(), Schedule: d.GetSchedule()})
	if err != nil {
		return projects.Definition{}, err
	}
	return projects.Definition{Name: d.GetName(), Revision: d.GetRevision(), Spec: spec, NextTime: next}, nil
}
