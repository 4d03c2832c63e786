package retention

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/blobs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// A gate picks runs by their labels, by the versions that they met, and by whether they are trials.
// All three are kept as labels. The keys of the last two are none that a user can give.
const (
	noTrialKey = "no trial"
	yes        = "yes"
)

func versionKey(component, version string) string { return strconv.Quote(component) + version }

// knowsVersionOf says whether a run has met any version of a component.
func (l Labels) knowsVersionOf(component string) bool {
	prefix := versionKey(component, "")
	for key := range l {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// runLabels is all that a gate may pick a run by.
type runLabels struct {
	// all has every version that the run has met. Its failures count against each.
	all Labels
	// certain lacks those of a component that it has met in several. Its results clear nothing for those.
	certain Labels
}

func labelsOf(ctx context.Context, tx *database.Tx, run *recordv1.Run) (runLabels, error) {
	met, err := versionsMet(ctx, tx, run)
	if err != nil {
		return runLabels{}, err
	}
	certain := Labels{}
	maps.Copy(certain, run.GetLabels())
	if !run.GetTrial() {
		certain[noTrialKey] = yes
	}
	all := maps.Clone(certain)
	for component, versions := range met {
		for _, version := range versions {
			all[versionKey(component, version)] = yes
		}
		if len(versions) == 1 {
			certain[versionKey(component, versions[0])] = yes
		}
	}
	return runLabels{all: all, certain: certain}, nil
}

// versionsMet returns, by component, those that a run's spans and manifests state.
func versionsMet(ctx context.Context, tx *database.Tx, run *recordv1.Run) (map[string][]string, error) {
	type stated struct{ component, version string }
	all, err := database.SelectAll(ctx, tx, func(s *stated) []any { return []any{&s.component, &s.version} },
		`SELECT DISTINCT name, version FROM components WHERE run = $1`, run.GetId())
	if err != nil {
		return nil, err
	}
	met, err := blobs.TeamVersions(ctx, tx, run)
	if err != nil {
		return nil, err
	}
	for _, s := range all {
		met[s.component] = append(met[s.component], s.version)
	}
	for component, versions := range met {
		slices.Sort(versions)
		met[component] = slices.DeleteFunc(slices.Compact(versions), func(version string) bool { return version == "" })
	}
	return met, nil
}
