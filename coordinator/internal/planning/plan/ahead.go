package plan

import (
	"sync"

	"github.com/stepmesh/stepmesh/internal/cores"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// readAhead reads the texts of scenarios on every core. It leaves errors for [Planner.Bind] to meet again, in their order.
func (p *Planner) readAhead(scenarios []*recordv1.Plan) {
	reader := New(p.catalog)
	var mu sync.Mutex
	cores.Each(len(scenarios), func(i int) bool {
		for _, step := range scenarios[i].GetSteps() {
			s := sentenceOf(&recordv1.Step{Text: step.GetText(), KeywordType: step.GetKeywordType(), Language: step.GetLanguage(), Fresh: true})
			mu.Lock()
			_, known := p.readings[s]
			mu.Unlock()
			if known {
				continue
			}
			r, err := reader.read(s)
			if err != nil {
				return false
			}
			mu.Lock()
			p.readings[s] = r
			mu.Unlock()
		}
		return true
	})
}
