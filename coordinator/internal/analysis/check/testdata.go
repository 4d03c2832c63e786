package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	"github.com/stepmesh/stepmesh/internal/spelling"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const testDataKind = "test-data"

// TestData returns the requests that some sets can never meet, and the columns that they lack, in scenarios whose steps are bound.
func TestData(c *catalog.Catalog, plans []*recordv1.Plan, data dataset.Source) []*catalogv1.Finding {
	k := newChecker(c).with(data)
	for _, p := range plans {
		k.testData(p)
	}
	return k.result().GetFindings()
}

// with makes the checker judge requests for rows, unless data is nil.
func (k *checker) with(data dataset.Source) *checker {
	if data != nil {
		k.data = dataset.NewJudge(data)
	}
	return k
}

func (k *checker) testData(p *recordv1.Plan) {
	if k.data == nil || plan.RequestsOf(p) == nil {
		return
	}
	k.requests(p)
	k.columns(p)
}

func (k *checker) requests(p *recordv1.Plan) {
	var steps []*recordv1.Step
	var requests []*recordv1.RowRequest
	for _, step := range p.GetSteps() {
		if step.GetLends() != nil && !builtin.IsOpen(step.GetLends().GetSet()) {
			steps = append(steps, step)
			requests = append(requests, k.withoutParameters(step.GetLends()))
		}
	}
	all := k.data.Unmet(requests)
	for _, unmet := range all {
		f := &catalogv1.Finding{Severity: Error, Kind: testDataKind, Message: unmet.Message, Advice: unmet.Advice}
		k.aboutRequest(p, steps[unmet.Request], f, unmet.OfSet)
	}
	if all != nil {
		return
	}
	for i, request := range requests {
		if message := k.data.LookAlike(request); message != "" {
			k.aboutRequest(p, steps[i], &catalogv1.Finding{Severity: Warning, Kind: testDataKind, Message: message}, true)
		}
		if set := k.setOf(steps[i]); set != nil && set.NumberingRisk != "" {
			k.aboutRequest(p, steps[i], &catalogv1.Finding{Severity: Warning, Kind: testDataKind, Message: set.NumberingRisk}, true)
		}
	}
}

// aboutRequest notes a finding in the scenario, which gives a composite step its values. One about the set's file stands only at the first.
func (k *checker) aboutRequest(p *recordv1.Plan, step *recordv1.Step, f *catalogv1.Finding, ofSet bool) {
	f.File = p.GetUri()
	f.Line = step.GetLine()
	f.Element = step.GetElement()
	subject := f.GetMessage()
	if !ofSet {
		subject = plan.WrittenPlace(p, step) + "\x00" + subject
	}
	k.reach(k.add(subject, f), p, step)
}

// withoutParameters leaves out what only a run knows. A column that no value could match stays.
func (k *checker) withoutParameters(request *recordv1.RowRequest) *recordv1.RowRequest {
	set, err := k.data.Set(request.GetSet())
	if err != nil {
		return request
	}
	open := func(cell *recordv1.Cell) bool {
		return builtin.IsOpen(cell.GetColumn()) || builtin.IsOpen(cell.GetValue()) && set.ChoosesBy(cell.GetColumn())
	}
	return &recordv1.RowRequest{Role: request.GetRole(), Set: request.GetSet(), Wanted: slices.DeleteFunc(slices.Clone(request.GetWanted()), open)}
}

// setOf returns the one that a step lends from, or nil.
func (k *checker) setOf(step *recordv1.Step) *dataset.Set {
	if k.data == nil || step.GetLends() == nil {
		return nil
	}
	// A set that cannot be read has its own finding.
	set, _ := k.data.Set(step.GetLends().GetSet())
	return set
}

// columns finds a reference to a cell that a lent row does not have.
func (k *checker) columns(p *recordv1.Plan) {
	lent := map[string]*dataset.Set{}
	s := &session{keys: map[string]bool{}}
	for _, step := range p.GetSteps() {
		for _, r := range reference.In(step) {
			if !r.InSession() || r.Nested() {
				continue
			}
			role, fields := reference.SplitKey(r.Path, s.mayHave)
			if set := lent[role]; set != nil && len(fields) > 0 {
				k.column(p, step, set, strings.Join(fields, "."), s.silent)
			}
		}
		if request := step.GetLends(); request != nil {
			lent[request.GetRole()] = k.setOf(step)
			s.keys[request.GetRole()] = true
			continue
		}
		e := k.catalog.Entry(plan.Owner(step))
		if e == nil {
			continue
		}
		for _, key := range k.withNames(p, step, e.GetProvides()) {
			s.keys[key] = true
			delete(lent, key)
		}
		s.silent = s.silent || len(lent) > 0 && e.GetNeeds() == nil && e.GetProvides() == nil
	}
}

// column only warns if a step that declares no keys may have added to the row, unless the name is nearly a column's.
func (k *checker) column(p *recordv1.Plan, step *recordv1.Step, set *dataset.Set, name string, silent bool) {
	if set.HasColumn(name) {
		return
	}
	f := &catalogv1.Finding{Severity: Error, Kind: testDataKind, Message: set.NoColumn(name)}
	if silent && !spelling.Slip(name, spelling.Nearest(name, set.Columns)) {
		f.Severity = Warning
	}
	k.aboutStep(k.lineSubject(p, step)+"\x00"+f.GetMessage(), p, step, f)
}

// cellsOf returns what references can read once a step has lent its row.
func (k *checker) cellsOf(step *recordv1.Step) []string {
	set := k.setOf(step)
	if set == nil {
		return nil
	}
	var paths []string
	for _, column := range set.Columns {
		paths = append(paths, step.GetLends().GetRole()+"."+column)
	}
	return paths
}

// roleAdvice is for a key that is missing, and is or resembles one of a scenario's roles. Otherwise it is empty.
func roleAdvice(p *recordv1.Plan, key string) string {
	var roles []string
	for _, request := range plan.RequestsOf(p) {
		roles = append(roles, request.GetRole())
	}
	switch nearest := spelling.Nearest(key, roles); {
	case nearest == key:
		return "A later step lends it. Move that one up."
	case nearest != "" && spelling.Slip(key, nearest):
		return fmt.Sprintf("No step provides it; the nearest role is %q.", nearest)
	}
	return ""
}
