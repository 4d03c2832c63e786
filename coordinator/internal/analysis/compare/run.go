package compare

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// scenario is one in the run's files. Those that were not selected count too, as a name in a report may be theirs.
type scenario struct {
	uri      string
	line     uint32
	name     string
	position int
	// written is nil if the files do not have the scenario at its line, as with a diagram's.
	written  *gherkin.Scenario
	selected bool
	ending   ending
}

type place struct {
	uri  string
	line uint32
}

func scenariosOf(run Run) ([]*scenario, error) {
	var all []*scenario
	at := map[place]*scenario{}
	for _, source := range run.Sources {
		if composite.IsFile(source.GetUri()) {
			continue
		}
		document, err := gherkin.Reread(source.GetUri(), cmp.Or(source.GetGherkin(), source.GetText()))
		if err != nil {
			return nil, err
		}
		for _, written := range document.Scenarios {
			s := &scenario{uri: source.GetUri(), line: written.Plan.GetLine(), name: written.Plan.GetName(), position: len(all), written: written}
			at[place{s.uri, s.line}] = s
			all = append(all, s)
		}
	}
	for _, summary := range run.Scenarios {
		if summary.GetStage() != recordv1.Stage_STAGE_SCENARIOS {
			continue
		}
		s := at[place{summary.GetUri(), summary.GetLine()}]
		if s == nil || s.selected {
			s = &scenario{uri: summary.GetUri(), line: summary.GetLine(), name: summary.GetName(), position: len(all)}
			all = append(all, s)
		}
		s.selected = true
		s.ending = endingOf(summary)
	}
	return all, nil
}

// endingOf pays no heed to a quarantine, which changes no result.
func endingOf(s *apiv1.ScenarioSummary) ending {
	end := ending{status: view.StatusName(s.GetStatus()), passing: int(s.GetPassingSteps())}
	if s.GetUnsettled() && s.GetStatus() != recordv1.Status_STATUS_TIMED_OUT {
		end.status = view.StatusName(recordv1.Status_STATUS_OUTCOME_UNKNOWN)
	}
	if s.GetCutShort() {
		end.status += ", with a wait cut short,"
	}
	if s.GetContinued() {
		end.status += ", continued after a failure,"
	}
	return end
}

func hookFaults(run Run) []string {
	var faults []string
	for _, s := range run.Scenarios {
		if s.GetStage() != recordv1.Stage_STAGE_SCENARIOS && verdict.Of(s).Troubled() {
			faults = append(faults, fmt.Sprintf("in the run, the run-level hooks of team %s did not pass: %s", strings.Join(s.GetTeams(), ", "), view.StatusName(s.GetStatus())))
		}
	}
	return faults
}
