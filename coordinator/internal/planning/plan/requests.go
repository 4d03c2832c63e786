package plan

import (
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// MaxRequests is the most rows that one scenario borrows.
const MaxRequests = 100

// RequestsOf returns the rows of test data that a scenario takes before it begins, in the order of its steps. No two have the same role.
func RequestsOf(p *recordv1.Plan) []*recordv1.RowRequest { return requestsIn(p.GetSteps()) }

func requestsIn(steps []*recordv1.Step) []*recordv1.RowRequest {
	var requests []*recordv1.RowRequest
	for _, step := range steps {
		if step.GetLends() != nil {
			requests = append(requests, step.GetLends())
		}
	}
	return requests
}

// RowsWanted is the same for two requests only if they ask for the same cells of the same set.
func RowsWanted(request *recordv1.RowRequest) string {
	texts := []string{request.GetSet()}
	for _, cell := range request.GetWanted() {
		texts = append(texts, cell.GetColumn(), cell.GetValue())
	}
	return fmt.Sprintf("%q", texts)
}

// Covers says whether the row that was lent for one of some requests is also right for another: it has that role and set, and all that it asks for.
func Covers(granted []*recordv1.RowRequest, request *recordv1.RowRequest) bool {
	i := slices.IndexFunc(granted, func(r *recordv1.RowRequest) bool { return r.GetRole() == request.GetRole() })
	if i < 0 || granted[i].GetSet() != request.GetSet() {
		return false
	}
	for _, cell := range request.GetWanted() {
		if !slices.ContainsFunc(granted[i].GetWanted(), func(c *recordv1.Cell) bool { return proto.Equal(c, cell) }) {
			return false
		}
	}
	return true
}

// ForRun makes the planner fill a run's parameters into requests for rows.
func (p *Planner) ForRun(run *recordv1.Run) {
	p.parameters = map[string]*stepv1.Parameter{}
	maps.Copy(p.parameters, run.GetParameters())
}

// request notes what a step that has just been bound asks for, if it lends a row.
func (x *expansion) request(step *recordv1.Step) error {
	step.Lends = nil
	if !builtin.IsLend(Owner(step)) || x.valuesUnknown {
		return nil
	}
	request, err := builtin.ReadRequest(step, x.planner.parameters)
	if err != nil {
		return err
	}
	earlier := requestsIn(x.steps)
	if len(earlier) == MaxRequests {
		return fmt.Errorf("%w: a scenario borrows at most %d", builtin.ErrRequest, MaxRequests)
	}
	for _, other := range earlier {
		if other.GetRole() == request.GetRole() {
			return fmt.Errorf("%w: an earlier step has lent %q already. Give each row a role of its own", builtin.ErrRequest, request.GetRole())
		}
	}
	step.Lends = request
	return nil
}

// errLate is for a request that a step makes only once its scenario has begun.
var errLate = fmt.Errorf("%w here: the scenario has begun without it", builtin.ErrRequest)
