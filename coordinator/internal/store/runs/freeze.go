package runs

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/blobs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// frozen is a submission that is ready to be stored. The rows of its scenarios lack the run's id, in their first column.
type frozen struct {
	Submission
	spec, secrets, load []byte
	scenarios           [][]any
	marks               map[string]bool
	locking             bool
	// borrowers holds the number of each kind of scenario that borrows test data, by its locks and requests.
	borrowers map[string]uint32
}

func (r *Runs) freeze(sub Submission) (f *frozen, err error) {
	f = &frozen{Submission: sub, marks: map[string]bool{}, borrowers: map[string]uint32{}}
	run := proto.CloneOf(sub.Run)
	f.secrets, err = r.sealParameters(run)
	if err != nil {
		return nil, err
	}
	for _, m := range sub.Manifests {
		run.ManifestHashes = append(run.ManifestHashes, blobs.ManifestKey(m))
		f.marks["manifest:"+blobs.ManifestKey(m)] = true
	}
	for key, value := range run.GetLabels() {
		f.marks[labelMark(key+"="+value)] = true
	}
	for _, p := range sub.Plans {
		f.add(p)
	}
	if run.GetLoad() != nil {
		f.scenarios = f.templates(run.GetLoad())
		f.load, err = proto.Marshal(run.GetLoad())
		if err != nil {
			return nil, err
		}
	}
	f.spec, err = proto.Marshal(run)
	return f, err
}

// TeamMark is what a run is looked up by if a team takes part in it.
func TeamMark(team string) string { return "team:" + team }

func labelMark(label string) string { return "label:" + label }

func (f *frozen) add(p *recordv1.Plan) {
	for _, team := range plan.Teams(p.GetSteps()) {
		f.marks[TeamMark(team)] = true
	}
	locks := plan.LocksOf(p)
	borrows := f.borrows(p)
	f.locking = f.locking || locks != "" || borrows > 0
	f.scenarios = append(f.scenarios, []any{nil, p.GetOrdinal(), p.GetStage(), recordv1.Phase_PHASE_QUEUED, locks, p.GetQuarantine() != nil, p.GetCopy(), borrows})
}

// DataMark starts the mark of each set of test data that a run borrows from.
const DataMark = "data:"

// borrows returns 0 for a plan that borrows nothing. Plans that the queue need not tell apart get 1 more than the ordinal of their first.
func (f *frozen) borrows(p *recordv1.Plan) uint32 {
	requests := plan.RequestsOf(p)
	if requests == nil {
		return 0
	}
	parts := []string{string(plan.LocksOf(p))}
	for _, request := range requests {
		f.marks[DataMark+request.GetSet()] = true
		parts = append(parts, request.GetRole(), plan.RowsWanted(request))
	}
	kind := fmt.Sprintf("%q", parts)
	if f.borrowers[kind] == 0 {
		f.borrowers[kind] = p.GetOrdinal() + 1
	}
	return f.borrowers[kind]
}

// templates notes in a load run's settings which of its plans are the selection, and returns the scenarios of the others.
// The selection is only plans: the run makes its scenarios from them as it goes.
func (f *frozen) templates(load *recordv1.Load) (hooks [][]any) {
	load.First = uint32(len(f.Plans))
	load.Template = 0
	load.Locks = nil
	load.Borrows = nil
	for i, p := range f.Plans {
		if p.GetStage() != recordv1.Stage_STAGE_SCENARIOS {
			hooks = append(hooks, f.scenarios[i])
			continue
		}
		if len(load.GetLocks()) == 0 {
			load.Template = p.GetOrdinal()
		}
		load.Locks = append(load.Locks, string(plan.LocksOf(p)))
		if len(f.borrowers) > 0 {
			load.Borrows = append(load.Borrows, f.borrows(p))
		}
	}
	return hooks
}

// insertScenarios stores the marks, plans and scenarios, once the run has its id.
func (f *frozen) insertScenarios(tx *database.Tx) error {
	var marks [][]any
	for _, mark := range slices.Sorted(maps.Keys(f.marks)) {
		marks = append(marks, []any{f.Run.GetId(), mark})
	}
	if err := tx.Insert(`marks (run, mark)`, marks); err != nil {
		return err
	}
	if err := InsertPlans(tx, f.Run, f.Plans); err != nil {
		return err
	}
	for _, row := range f.scenarios {
		row[0] = f.Run.GetId()
	}
	return tx.Insert(`scenarios (run, ordinal, stage, phase, locks, quarantined, copy, borrows)`, f.scenarios)
}

// InsertPlans adds plans to a run. It encodes a few at a time, so that a large run is not in memory twice.
func InsertPlans(tx *database.Tx, run *recordv1.Run, plans []*recordv1.Plan) error {
	for some := range slices.Chunk(plans, 1000) {
		var rows [][]any
		for _, p := range some {
			row, err := planRow(run, p)
			if err != nil {
				return fmt.Errorf("%s: %w", plan.Place(p), err)
			}
			rows = append(rows, row)
		}
		if err := tx.Insert(`plans (run, ordinal, key, uri, line, feature, name, teams, steps, waits, plan)`, rows); err != nil {
			return err
		}
	}
	return nil
}

func planRow(run *recordv1.Run, p *recordv1.Plan) ([]any, error) {
	encoded, err := proto.Marshal(p)
	if err != nil {
		return nil, err
	}
	waits, err := plan.Waiting(p, run)
	if err != nil {
		return nil, err
	}
	teams := "," + strings.Join(plan.Teams(p.GetSteps()), ",") + ","
	return []any{
		run.GetId(), p.GetOrdinal(), p.GetKey(), p.GetUri(), p.GetLine(), p.GetFeature(), p.GetName(),
		teams, view.Length(p), waits, encoded,
	}, nil
}
